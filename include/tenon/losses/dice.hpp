#pragma once

#include "tenon/core/run/step_state.hpp"
#include "tenon/losses/loss.hpp"

namespace tenon {

/// `1 - 2 * sum(y * target) / (sum(y) + sum(target))`, with the sums over the whole batch, as in Keras. The
/// network gives probabilities.
struct Dice {
  using Target = Values;
  static constexpr LossTraits traits{.by_element = true, .pools_batch = true};

  template <class Row, class T>
  [[nodiscard]] TENON_KERNEL Pack<T, 2> terms(Row row, View<const T> y, View<const T> target) const {
    return {row.sum([&](auto at) { return at.load(y) * at.load(target); }),
            row.sum([&](auto at) { return at.load(y) + at.load(target); })};
  }

  /// Every row's loss is the batch's, so that the trainer's mean is too.
  struct RowLoss {
    const Pack<double, 2>* sums;
    const BatchHeader* batch;
    Index channels;

    template <class Row, class T, class Gradient>
    TENON_KERNEL T operator()(Row row, View<const T> /*y*/, View<const T> target, Gradient gradient) const {
      const double total = (*sums)[1] + 1e-7;
      const auto overlap = static_cast<T>(2 * (*sums)[0] / total);
      const auto rows = static_cast<double>(batch->targets * channels) / static_cast<double>(target.cols);
      const auto scale = static_cast<T>(rows / total);
      row.each([&](auto at) { gradient(at, (overlap - at.load(target) * T(2)) * scale); });
      return 1 - overlap;
    }
  };
  [[nodiscard]] static RowLoss given(const Pack<double, 2>* sums, const BatchHeader* batch, Index channels) {
    return {sums, batch, channels};
  }
};

}  // namespace tenon
