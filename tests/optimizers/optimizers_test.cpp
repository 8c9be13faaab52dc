#include "tenon/optimizers/optimizers.hpp"

#include "support/backend.hpp"
#include "support/session.hpp"
#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

// Five steps of each optimizer, loss and option against Keras. Every Trainer type takes seconds to compile,
// so each case covers several at once, and a limit that is never reached stands in for no clipping.

namespace tenon::test {
namespace {

constexpr Sequential regressor{
    Input<5>{}, Dense<19>{.kernel_penalty = {.l1 = 0.002F, .l2 = 0.01F}, .bias_penalty = {.l2 = 0.05F}},
    Tanh{}, ActivityPenalty{.l1 = 0.003F, .l2 = 0.01F}, Dense<4>{}};
constexpr Sequential classifier{regressor, Softmax{}};
constexpr float never = 1e9F;

/// Calls `check(policy)` for Reference and for the backend under test.
void on_both(const auto& check) {
  check(Reference<double>{});
  check(policies().back());
}

}  // namespace

BACKEND_TEST("SGD, one-hot cross-entropy and ClipValue follow Keras") {
  on_both([](const auto& policy) {
    for (const auto& [name, limit] : {std::pair{"sgd", never}, {"clip_value", 0.05F}}) {
      check_training(name,
                     session(classifier, policy, Batch<6>{}, SGD{.learning_rate = 0.1},
                             CrossEntropy<OneHot>{}, Accuracy{}, ClipValue{limit}),
                     Targets::one_hot);
    }
  });
}

BACKEND_TEST("momentum, Nesterov, cross-entropy from logits and ClipNorm follow Keras") {
  on_both([](const auto& policy) {
    const auto check = [&](const char* name, MomentumSGD optimizer, float limit) {
      check_training(
          name,
          session(regressor, policy, Batch<6>{}, optimizer, CrossEntropy<FromLogits>{}, ClipNorm{limit}),
          Targets::labels);
    };
    check("momentum", {.learning_rate = 0.05, .momentum = 0.8F}, never);
    check("nesterov", {.learning_rate = 0.05, .nesterov = true}, never);
    check("clip_norm", {.learning_rate = 0.05}, 0.4F);
  });
}

BACKEND_TEST("Adadelta, mean squared error and GlobalClipNorm follow Keras, whole or accumulated in pieces") {
  on_both([](const auto& policy) {
    for (const auto& [name, limit] : {std::pair{"adadelta", never}, {"global_clip_norm", 0.01F}}) {
      check_training(name,
                     session(regressor, policy, Batch<2>{}, Adadelta{}, MeanSquaredError{},
                             GlobalClipNorm{limit}, Accumulate{}),
                     Targets::values);
    }
  });
}

BACKEND_TEST("Adam follows Keras with penalties in eager updates, and with settings of its own") {
  on_both([](const auto& policy) {
    const auto check = [&](const char* name, Adam adam) {
      check_training(name, session(classifier, policy, Batch<6>{}, adam, CrossEntropy{}, EagerUpdates{}),
                     Targets::labels);
    };
    check("adam", {.learning_rate = 0.01});
    check("adam_settings", {.learning_rate = 0.01, .beta_1 = 0.7F, .beta_2 = 0.9F, .epsilon = 0.01F});
  });
}

TEST_CASE("settings out of range are refused by name") {
  CHECK_ERROR(Adam{.beta_1 = 1}.validate(), "beta_1", "not 1");
  CHECK_ERROR(Adam{.beta_2 = -0.5F}.validate(), "beta_2");
  CHECK_ERROR(Adam{.epsilon = 0}.validate(), "epsilon");
  CHECK_ERROR(Adadelta{.rho = NAN}.validate(), "rho");
  CHECK_ERROR(MomentumSGD{.momentum = 9}.validate(), "momentum");
  CHECK_ERROR(ClipNorm{0}, "clipping limit");
  CHECK_ERROR((ClassWeights{1, -1}), "class weight");
  CHECK_ERROR((detail::Inventory{Dense<2>{.kernel_penalty = {.l2 = -1}}, Shape<2>{}}), "dense/kernel",
              "negative");
  CHECK_ERROR((detail::Inventory{Dense<2, NoBias>{.bias_penalty = {.l2 = 1}}, Shape<2>{}}), "NoBias");
}

}  // namespace tenon::test
