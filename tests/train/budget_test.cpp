#include "tenon/train/step/budget.hpp"

#include "networks/inception_resnet_v2.hpp"
#include "support/backend.hpp"
#include "support/session.hpp"

// A small Inception-ResNet and a fine-tuned network against Keras, with and without a MemoryBudget.

namespace tenon::test {
namespace {

/// As in the example, but with Keras's momentum.
template <int Filters, class Window = Kernel<1>, class Padding = Same, class Step = Stride<1>>
constexpr Sequential conv{Conv2D<Filters, Window, Padding, Step, NoBias>{},
                          BatchNorm<NoScale>{.momentum = 0.99F}, ReLU{}};

constexpr Sequential small_inception{
    Input<5, 5, 3>{},
    Concat{conv<3>, Sequential{AveragePool2D<3, Stride<1>, Same>{}, conv<3>}},
    repeat<4>(
        Sequential{inception::mix<6>(0.17F, conv<3>, Sequential{conv<3>, conv<3, Kernel<1, 7>>}), ReLU{}}),
    Concat{conv<4, Kernel<3>, Valid, Stride<2>>, inception::pool},
    GlobalAveragePool2D{},
    Dense<7>{},
    Softmax{}};

constexpr Frozen base{Sequential{Dense<64>{.kernel_penalty = {.l2 = 0.1F}}, BatchNorm{}, Tanh{}}};

constexpr auto fine_tuned(float dropout) {
  return Sequential{Input<8, 5>{},    base,       Dense<64>{}, Tanh{}, ActivityPenalty{.l2 = 0.01F},
                    Dropout{dropout}, Dense<4>{}, Softmax{}};
}

using InceptionModel = Model<std::remove_const_t<decltype(small_inception)>, Tested>;
using TunedModel = Model<decltype(fine_tuned(0)), Tested>;

/// A budget that leaves this percentage of the activations' memory.
template <class Plan, int Percent>
using Squeezed =
    MemoryBudget<Plan::Model::weight_bytes + Plan::layout.activations.end() + Tested::workspace_bytes(16) -
                 Plan::layout.activations.bytes * (100 - Percent) / 100>;

template <class... Budget>
using InceptionPlan = detail::TrainingPlan<InceptionModel, 6, MomentumSGD, CrossEntropy<>, TopKAccuracy,
                                           InverseTimeDecay, Budget...>;
template <class... Budget>
using TunedPlan =
    detail::TrainingPlan<TunedModel, 6, Adam, CrossEntropy<>, Accuracy, RetainGradients, Budget...>;

using InceptionBudget = Squeezed<InceptionPlan<>, 85>;
using TunedBudget = Squeezed<TunedPlan<>, 50>;

auto inception_session(auto... budget) {
  return session(small_inception, policies().back(), Batch<6>{},
                 MomentumSGD{.learning_rate = 0.02, .nesterov = true}, CrossEntropy{}, TopKAccuracy{.k = 3},
                 InverseTimeDecay{.rate = 0.5}, budget...);
}

auto tuned_session(const Tested& policy, float dropout, auto... budget) {
  return session(fine_tuned(dropout), policy, Batch<6>{}, Adam{.learning_rate = 0.01, .epsilon = 1e-4F},
                 CrossEntropy{}, Accuracy{}, RetainGradients{}, budget...);
}

template <class B>
void check_too_many_threads([[maybe_unused]] B policy) {
  if constexpr (requires { policy.threads; }) {
    policy.threads = 17;
    CHECK_ERROR(tuned_session(policy, 0, TunedBudget{}), "MemoryBudget", "16 threads", "17 threads");
  }
}

}  // namespace

static_assert(Model<std::remove_const_t<decltype(inception_resnet_v2_net)>, Tested>::parameter_count ==
              54'405'901);

// Batch statistics rule out splitting, unless they are frozen.
static_assert(InceptionPlan<InceptionBudget>::layout.recomputes &&
              InceptionPlan<InceptionBudget>::layout.slice == 6);
static_assert(!TunedPlan<TunedBudget>::layout.recomputes && TunedPlan<TunedBudget>::layout.slice < 6);
static_assert(!InceptionPlan<Squeezed<InceptionPlan<>, 100>>::layout.recomputes);

// A frozen prefix has no gradients, no optimizer state and nothing saved for backward.
static_assert(TunedPlan<>::layout.gradients.bytes == (64 * 64 + 64 + 64 * 4 + 16) * sizeof(float));
static_assert(TunedPlan<>::layout.slots.bytes == 2 * TunedPlan<>::layout.gradients.bytes);
static_assert(detail::needs_of<decltype(Sequential{base, base}), Mode<Tested, 6, true>, Shape<8, 5>>.saved ==
              0);

BACKEND_TEST(
    "a small Inception-ResNet follows Keras, with Nesterov momentum, a schedule and top-k accuracy") {
  check_training("inception", inception_session(), Targets::labels);
}

BACKEND_TEST("recomputing to meet a budget changes no bit") {
  CHECK(train(*inception_session(InceptionBudget{}), Targets::labels) ==
        train(*inception_session(), Targets::labels));
}

BACKEND_TEST("fine-tuning on a frozen base follows Keras, whole or split to meet a budget") {
  check_training("fine_tuning", tuned_session(policies().back(), 0), Targets::labels);
  check_training("fine_tuning", tuned_session(policies().back(), 0, TunedBudget{}), Targets::labels);
  check_too_many_threads(policies().back());
}

BACKEND_TEST("a split batch gets the dropout masks of the whole") {
  check_close(train(*tuned_session(policies().back(), 0.4F, TunedBudget{}), Targets::labels),
              train(*tuned_session(policies().back(), 0.4F), Targets::labels), 2e-5);
}

}  // namespace tenon::test
