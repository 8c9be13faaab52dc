#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tenon/layers/activity_penalty.hpp"
#include "tenon/model/weight_store.hpp"
#include "tenon/train/step/plan.hpp"

namespace tenon::detail {

/// What a run's outputs are judged by.
template <class Plan>
struct Objective {
  using T = typename Plan::T;
  using Target = typename Plan::Target;

  typename Plan::Loss loss;
  typename Plan::Metrics metrics;
  typename Plan::Weighting class_weights;

  /// Adds the scores of `y`, the outputs for the samples of `batch` from `first` on, to those of the step.
  /// In training it also fills `dy`.
  void score(auto& engine, std::byte* arena, std::byte* batch, Index first, View<T> y, View<T> dy,
             const auto& sum_pooled) const {
    const BatchHeader* const header = Plan::layout.header.template in<BatchHeader>(batch);
    const View<const Target> target{
        Plan::layout.targets.template in<Target>(batch) + first * Plan::TargetShape::size, y.rows,
        Plan::labels ? 1 : y.cols};
    const View<T> prediction = as_metrics_see(engine, arena, y);
    const T* const weights =
        Plan::weighs_samples ? Plan::layout.sample_weights.template in<T>(batch) + first * Plan::Out::pixels
                             : nullptr;
    const ScoreRow<T, Target, typename Plan::Loss, typename Plan::Metrics, typename Plan::Weighting> rows{
        loss, metrics, class_weights, header, y, prediction, target, dy, weights};
    score_batch<typename Plan::Out, Plan::weighs_samples>(
        engine, Plan::layout.state.template in<StepState>(arena), rows, sum_pooled);
    if constexpr (Plan::spec.tallies) {
      constexpr auto confusion_size = static_cast<std::size_t>(Plan::spec.confusion_size());
      auto* const counts = Plan::layout.confusion.template in<std::uint64_t>(arena);
      engine.tally(
          y.extent(),
          with_width<Plan::Out::channels>(ConfusionBin<T, Target>{prediction, target, Plan::classes}),
          std::span<std::uint64_t>{counts + (dy.data != nullptr ? 0 : confusion_size), confusion_size});
    }
  }

 private:
  /// Where the loss has taken the place of the last layer, metrics may still need that layer's output.
  static View<T> as_metrics_see([[maybe_unused]] auto& engine, [[maybe_unused]] std::byte* arena, View<T> y) {
    View<T> prediction = y;
    if constexpr (Plan::spec.needs_probabilities) {
      prediction.data = Plan::layout.probabilities.template in<T>(arena);
      if constexpr (Plan::sigmoid_loss) {
        tenon::transform(engine, Sigmoid{}, prediction, y);
      } else {
        engine.for_each_row(y.extent(), SoftmaxForward<T>{y, prediction});
      }
    }
    return prediction;
  }
};

template <class T, class Engine>
[[gnu::noinline]] void add_weight_penalties(Engine& engine, const WeightStore& store, StepState* state) {
  for (const WeightEntry& entry : store.inventory.weights) {
    if (!entry.declared.penalty.active()) continue;
    const View<T> weight = entry.in(store.data<T>()).flat();
    engine.sum(weight.extent(), PenaltyTerm<T>{weight, entry.declared.penalty}, AddToLoss{state});
  }
}

}  // namespace tenon::detail
