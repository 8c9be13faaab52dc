#pragma once

#include <cstdint>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/run/step_state.hpp"
#include "tenon/layers/pixel_runs.hpp"
#include "tenon/losses/cross_entropy.hpp"
#include "tenon/metrics/metric.hpp"
#include "tenon/train/options.hpp"

// The kernels that turn a network's output into the loss, its gradient and the metrics, in one pass.

namespace tenon::detail {

/// The metrics as a list that a GPU can walk.
template <class... Metrics>
struct MetricList {
  static constexpr int size = 0;
  static constexpr bool by_element = true;
  template <int I, class Row, class Y, class Target, class Sums>
  TENON_KERNEL void score(Row /*row*/, Y /*y*/, Target /*target*/, Sums& /*sums*/) const {}
  void each(auto /*visit*/) const {}
};

template <class First, class... Rest>
struct MetricList<First, Rest...> {
  static constexpr int size = 1 + sizeof...(Rest);
  static constexpr bool by_element = metric_traits<First>.by_element && MetricList<Rest...>::by_element;
  First first;
  MetricList<Rest...> rest;

  template <int I, class Row, class Y, class Target, class Sums>
  TENON_KERNEL void score(Row row, Y y, Target target, Sums& sums) const {
    if constexpr (!ConfusionMetric<First>) sums[I] = first(row, y, target);
    rest.template score<I + 1>(row, y, target, sums);
  }
  void each(auto visit) const {
    visit(first);
    rest.each(visit);
  }
};

inline MetricList<> metrics_among() { return {}; }

template <class First, class... Rest>
auto metrics_among([[maybe_unused]] const First& first, const Rest&... rest) {
  if constexpr (Metric<First>) {
    return [&]<class... Later>(const MetricList<Later...>& later) {
      return MetricList<First, Later...>{first, later};
    }(detail::metrics_among(rest...));
  } else {
    return detail::metrics_among(rest...);
  }
}

template <class Element>
TENON_KERNEL bool is_ignored(const View<const Element>& target, [[maybe_unused]] Index row) {
  if constexpr (std::is_integral_v<Element>) {
    return target(row, 0) < 0;
  } else {
    return false;
  }
}

template <class T, class Element, class LossFunction, class Metrics, class Weights>
struct ScoreRow {
  LossFunction loss;
  Metrics metrics;
  Weights class_weights;
  const BatchHeader* batch;
  View<const T> y;
  /// What the metrics see: y, or the probabilities that y is the logits of.
  View<const T> prediction;
  View<const Element> target;
  View<T> dy;
  /// One for each row, or null.
  const T* sample_weights = nullptr;
  /// How many rows of the output one row here joins.
  T joined = 1;

  template <class Row>
  TENON_KERNEL Pack<T, 1 + Metrics::size> operator()(Row row) const {
    Pack<T, 1 + Metrics::size> sums{};
    if (is_ignored(target, row.index)) {
      row.each([&](auto at) { LossGradient<T>{dy, 0}(at, T{0}); });
      return sums;
    }
    T weight = sample_weights != nullptr ? sample_weights[row.index] : joined;
    if constexpr (!std::is_same_v<Weights, NoClassWeights>) {
      if (dy.data != nullptr) weight *= class_weights.weights[static_cast<int>(class_of(row, target))];
    }
    sums[0] = weight * loss(row, y, target, LossGradient<T>{dy, weight / static_cast<T>(batch->targets)});
    metrics.template score<1>(row, prediction, target, sums);
    for (int i = 1; i <= Metrics::size; ++i) sums[i] *= joined;
    return sums;
  }
};

/// ScoreRow's loss and gradient for CrossEntropy on labels of few classes. Its columns count the pixels.
template <class T, int Classes, class Weights>
struct ScoreFewClasses {
  Weights class_weights;
  const BatchHeader* batch;
  View<const T> logits;
  /// These two are one row each. The second may be null.
  View<const std::int32_t> labels;
  View<const T> sample_weights;
  View<T> dy;

  template <class At>
  TENON_KERNEL ValueOf<At> operator()(At at) const {
    using V = ValueOf<At>;
    const V label = at.load(labels);
    const auto of_label = [&](const auto& each) {
      V chosen(each[0]);
      for (int i = 1; i < Classes; ++i)
        chosen = math::select(label == V(static_cast<T>(i)), V(each[i]), chosen);
      return chosen;
    };
    const auto unless_ignored = [&](V value) { return math::select(label < V(0), V(0), value); };

    const auto values = at.template load_columns<Classes>(logits);
    const FewClassesSoftmax<V, Classes> softmax{values};
    V weight = sample_weights.data != nullptr ? at.load(sample_weights) : V(1);
    if (dy.data != nullptr) {
      if constexpr (!std::is_same_v<Weights, NoClassWeights>)
        weight = weight * of_label(class_weights.weights);
      const V scale = weight / static_cast<T>(batch->targets);
      auto slopes = softmax.probabilities;
      for (int i = 0; i < Classes; ++i)
        slopes[i] =
            unless_ignored((slopes[i] - math::select(label == V(static_cast<T>(i)), V(1), V(0))) * scale);
      at.store_columns(dy, slopes);
    }
    return unless_ignored(weight * (softmax.largest - of_label(values) + math::log(softmax.total)));
  }
};

template <class T, class LossFunction>
struct PoolRow {
  LossFunction loss;
  View<const T> y;
  View<const T> target;

  template <class Row>
  TENON_KERNEL Pack<T, 2> operator()(Row row) const {
    return loss.terms(row, y, target);
  }
};

struct KeepPooled {
  StepState* state;

  TENON_KERNEL void operator()(const Pack<double, 2>& sums) const { state->pooled = sums; }
};

struct AddScores {
  StepState* state;
  const BatchHeader* batch;

  template <int N>
  TENON_KERNEL void operator()(const Pack<double, N>& sums) const {
    if (batch->targets > 0) state->scores[0] += sums[0] / static_cast<double>(batch->targets);
    for (int i = 1; i < N; ++i) state->scores[i] += sums[i];
  }
  TENON_KERNEL void operator()(double loss) const { (*this)(Pack<double, 1>{loss}); }
};

/// Stands in for the loss where only the metrics are wanted.
struct NoLoss {
  static constexpr LossTraits traits{.by_element = true};

  template <class Row, class T, class Target, class Gradient>
  TENON_KERNEL T operator()(Row /*row*/, View<const T> /*y*/, Target /*target*/,
                            Gradient /*gradient*/) const {
    return 0;
  }
};

/// The loss of one row. One that pools the batch goes over it first.
template <Index Channels, class L, class T>
auto row_loss([[maybe_unused]] auto& engine, const L& loss, [[maybe_unused]] View<const T> y,
              [[maybe_unused]] auto target, [[maybe_unused]] AddScores totals,
              [[maybe_unused]] const auto& share_pooled) {
  if constexpr (loss_traits<L>.pools_batch) {
    engine.sum_rows(y.extent(), PoolRow<T, L>{loss, y, target}, KeepPooled{totals.state});
    share_pooled();
    return loss.given(&totals.state->pooled, totals.batch, Channels);
  } else {
    return loss;
  }
}

/// Scores the batch of `s` in runs of pixels, with another loss and other metrics.
template <class Out, int Run, class T, class Element, class L, class M, class Weights, class Scorer,
          class Metrics>
void sum_scores(auto& engine, const ScoreRow<T, Element, L, M, Weights>& s, const Scorer& loss,
                const Metrics& metrics, AddScores totals) {
  const ScoreRow<T, Element, Scorer, Metrics, Weights> runs{loss,
                                                            metrics,
                                                            s.class_weights,
                                                            s.batch,
                                                            in_runs(s.y, Run),
                                                            in_runs(s.prediction, Run),
                                                            in_runs(s.target, Run),
                                                            in_runs(s.dy, Run),
                                                            s.sample_weights,
                                                            Run};
  engine.sum_rows(runs.y.extent(), with_width<Index{Run} * Out::channels>(runs), totals);
}

/// Adds the loss and metrics of outputs of shape `Out` to the step's scores, and fills `dy`. `share_pooled()`
/// may add other processes' sums to those of a loss that pools the batch.
template <class Out, bool SampleWeights, class T, class Element, class L, class Metrics, class Weights>
void score_batch(auto& engine, StepState* state, const ScoreRow<T, Element, L, Metrics, Weights>& s,
                 const auto& share_pooled) {
  constexpr bool joins = loss_traits<L>.by_element && !std::is_integral_v<Element> && Out::channels < 32 &&
                         !SampleWeights && std::is_same_v<Weights, NoClassWeights>;
  constexpr int run = joins ? longest_run<Out>(1024) : 1;
  const AddScores totals{state, s.batch};
  const auto loss = row_loss<Out::channels>(engine, s.loss, in_runs(s.y, run), in_runs(s.target, run), totals,
                                            share_pooled);
  if constexpr (has_few_classes<Out> &&
                (std::is_same_v<L, CrossEntropy<>> || std::is_same_v<L, CrossEntropy<FromLogits>>)) {
    const View<const T> weights{s.sample_weights, 1, s.y.rows};
    engine.sum(weights.extent(),
               ScoreFewClasses<T, Out::channels, Weights>{s.class_weights, s.batch, s.y, s.target.flat(),
                                                          weights, s.dy},
               totals);
    if constexpr (Metrics::size > 0) sum_scores<Out, 1>(engine, s, NoLoss{}, s.metrics, totals);
  } else if constexpr (run == 1 || Metrics::by_element) {
    sum_scores<Out, run>(engine, s, loss, s.metrics, totals);
  } else {
    sum_scores<Out, run>(engine, s, loss, MetricList<>{}, totals);
    sum_scores<Out, 1>(engine, s, NoLoss{}, s.metrics, totals);
  }
}

template <class T, class Element>
struct ConfusionBin {
  View<const T> prediction;
  View<const Element> target;
  Index classes;

  template <class Row>
  TENON_KERNEL Index operator()(Row row) const {
    return is_ignored(target, row.index) ? -1 : class_of(row, target) * classes + class_of(row, prediction);
  }
};

}  // namespace tenon::detail
