#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tenon/core/options.hpp"
#include "tenon/model/network.hpp"
#include "tenon/optimizers/schedules.hpp"
#include "tenon/train/step/budget.hpp"
#include "tenon/train/step/scoring.hpp"
#include "tenon/train/step/spec.hpp"

namespace tenon::detail {

template <class Metrics>
inline constexpr std::array<std::string_view, 0> logged_names{};
template <class... Metrics>
inline constexpr std::array<std::string_view, 1 + sizeof...(Metrics)> logged_names<MetricList<Metrics...>>{
    "loss", Metrics::name...};

template <class Extra>
concept NeedsProbabilities = Metric<Extra> && !metric_traits<Extra>.ranks_only;

template <class Rule>
constexpr std::string_view optimizer_name() {
  if constexpr (requires { Rule::name; }) {
    return Rule::name;
  } else {
    return "a user's optimizer";
  }
}

/// Everything about a training run that is settled at compile time, down to each byte of its arena.
template <class M, int Capacity, class Rule, class LossFunction, class... Extras>
struct TrainingPlan {
  using Model = M;
  using B = typename M::Policy;
  using T = typename M::Scalar;
  using In = typename M::InputShape;
  using Out = typename M::OutputShape;
  using Optimizer = Rule;
  using Loss = LossFunction;

  // Targets.
  static constexpr bool labels = std::is_same_v<typename Loss::Target, Labels>;
  using Target = typename Loss::Target::template Element<T>;
  using TargetShape = std::conditional_t<labels, WithoutLast<Out>, Out>;
  /// A single output stands for two classes.
  static constexpr int classes = std::max(Out::channels, 2);

  // Metrics and options.
  using Metrics = decltype(detail::metrics_among(std::declval<Extras>()...));
  using Clip = Option<NoClip, Extras...>;
  using Weighting = Option<NoClassWeights, Extras...>;
  using Gradients = Option<AnyGradients, Extras...>;
  using Decay = Option<Schedule, Extras...>;
  using Budget = Option<NoBudget, Extras...>;
  using Processes = Option<OneProcess, Extras...>;
  using Group = typename Processes::template Group<B>;
  using Known = Accepts<NoClip, NoClassWeights, SampleWeights, AnyGradients, Schedule, NoBudget, OneProcess>;
  static constexpr bool clips = !std::is_same_v<Clip, NoClip>;
  static constexpr bool accumulates = std::is_same_v<Gradients, Accumulate>;
  static constexpr bool parallel = !std::is_same_v<Processes, OneProcess>;
  static constexpr bool weighs_samples = has_option<SampleWeights, Extras...>;

  // The loss may take the place of the final Softmax or Sigmoid.
  static constexpr LossTraits loss = loss_traits<Loss>;
  static constexpr bool softmax_loss = loss.logits == LossTraits::Logits::of_softmax;
  static constexpr bool sigmoid_loss = loss.logits == LossTraits::Logits::of_sigmoid;
  static constexpr bool ends_in_softmax = std::is_same_v<LastLayer<typename M::Net>, Softmax>;
  static constexpr bool ends_in_sigmoid = std::is_same_v<LastLayer<typename M::Net>, Sigmoid>;
  static constexpr bool drops_last_layer =
      loss.replaces_last_layer && (softmax_loss ? ends_in_softmax : ends_in_sigmoid);

  static constexpr StepSpec spec{
      .input = In{},
      .output = Out{},
      .rows = WithoutLast<Out>{},
      .target = TargetShape{},
      .counts = M::counts,
      .scalar_bytes = sizeof(T),
      .capacity = Capacity,
      .names = logged_names<Metrics>,
      .labels = labels,
      .classes = classes,
      .weighs_samples = weighs_samples,
      .pools_batch = loss.pools_batch,
      .tallies = (ConfusionMetric<Extras> || ...),
      .needs_probabilities =
          sigmoid_loss ? Metrics::size > 0 : drops_last_layer && (NeedsProbabilities<Extras> || ...),
      .optimizer = optimizer_name<Rule>(),
      .slots = Rule::slots,
      .eager = std::is_same_v<Gradients, EagerUpdates> ||
               (std::is_same_v<Gradients, AnyGradients> && B::prefers_eager_updates && !clips && !parallel),
      .accumulates = accumulates,
      .parallel = parallel,
      .budget_bytes = Budget::bytes,
      .budget_threads = Budget::threads,
      .inbox_slots = B::inbox_slots,
      .asynchronous = B::asynchronous,
      .stages_results = B::stages_results};

  /// What the budget must cover besides the activations.
  struct Overhead {
    static constexpr std::size_t bytes(Index slice) {
      return M::weight_bytes + lay_out(spec, slice, 0, false).end() + B::workspace_bytes(Budget::threads);
    }
  };
  static constexpr bool may_slice =
      !M::counts.mixes_samples && !loss.pools_batch && !std::is_same_v<Gradients, EagerUpdates>;
  using Written = decltype(without_last_layer<drops_last_layer>(typename M::Net{}));
  using Strategy = decltype(strategy_for<Written, B, Capacity, std::conditional_t<M::fits, Budget, NoBudget>,
                                         Overhead, may_slice>());

  static constexpr ArenaLayout layout =
      lay_out(spec, Strategy::slice, Strategy::arena_size, Strategy::recomputes);

  /// In a function, because Clang gives up on a class whose own assertion fails, and more errors follow.
  static void check() {
    static_assert(
        Known::template count<Extras...> + Metrics::size == sizeof...(Extras) &&
            Known::template once<Extras...>,
        "After the loss, a Trainer takes metrics, and at most one each of: a kind of clipping; ClassWeights; "
        "SampleWeights; a schedule; a MemoryBudget; DataParallel; RetainGradients, EagerUpdates or "
        "Accumulate.");
    static_assert(
        !(accumulates && M::counts.mixes_samples),
        "Accumulate cannot be exact with BatchNorm, which would see each micro-batch alone. Use a larger "
        "Batch with a MemoryBudget.");
    static_assert(Metrics::size < Scores::size, "A Trainer takes up to seven metrics.");
    static_assert(!(std::is_same_v<Gradients, EagerUpdates> && (clips || parallel)),
                  "Clipping and DataParallel need the whole gradient, so they cannot go with EagerUpdates.");
    static_assert(!M::fits || M::counts.trainable > 0, "This network has nothing to train.");
    static_assert(
        !M::fits || !softmax_loss || !loss.replaces_last_layer || ends_in_softmax,
        "CrossEntropy needs a network that ends in Softmax. For raw logits, use CrossEntropy<FromLogits>.");
    static_assert(
        !softmax_loss || loss.replaces_last_layer || !ends_in_softmax,
        "This loss takes logits, but the network ends in Softmax. Remove FromLogits or the Softmax.");
    static_assert(!M::fits || Out::channels > 1 || !softmax_loss,
                  "CrossEntropy needs one output for each class, so at least two.");
    static_assert(
        !M::fits || !sigmoid_loss || (loss.replaces_last_layer == ends_in_sigmoid && !ends_in_softmax),
        "BinaryCrossEntropy needs a network that ends in Sigmoid, or with FromLogits in raw logits.");
    static_assert(
        !loss.pools_batch || (!accumulates && !weighs_samples && std::is_same_v<Weighting, NoClassWeights>),
        "This loss is one number for the whole batch, so it cannot go with Accumulate or with weights.");
    static_assert(!M::fits || std::is_same_v<Weighting, NoClassWeights> ||
                      std::is_same_v<Weighting, ClassWeights<classes>>,
                  "ClassWeights needs one weight for each class of the network's output.");
  }
};

}  // namespace tenon::detail
