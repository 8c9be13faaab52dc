#pragma once

#include <cstdint>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/run/step_state.hpp"

namespace tenon::detail {

/// A few numbers for each channel. They are copies, so backward may update the weights while it uses them.
template <class T>
struct ChannelTable {
  enum Row : int { mean, variance, inverse_deviation, gain, offset, slope_sum, scaled_slope_sum, rows };
  View<T> table;

  [[nodiscard]] TENON_KERNEL View<T> operator[](int row) const { return {&table(row, 0), 1, table.cols, 0}; }

  /// Subtracting the mean first keeps the precision of data that lies far from zero.
  template <class At, class V>
  [[nodiscard]] TENON_KERNEL V normalize(At at, V x) const {
    return (x - at.load((*this)[mean])) * at.load((*this)[gain]) + at.load((*this)[offset]);
  }
};

/// Fills a ChannelTable from the layer's weights. Gamma and beta may be null.
template <class T>
struct Calibration {
  using Table = ChannelTable<T>;
  Table table;
  View<const T> gamma;
  View<const T> beta;
  View<T> moving_mean;
  View<T> moving_variance;
  T epsilon;

  /// With the moving statistics.
  template <class At>
  TENON_KERNEL void operator()(At at) const {
    set(at, at.load(moving_mean), at.load(moving_variance));
  }

  template <class At, class V>
  TENON_KERNEL void set(At at, V mean, V variance) const {
    // The last term turns an overflow into NaN, where it would otherwise quietly zero the channel.
    const V inverse = V(1) / math::sqrt(variance + epsilon) + variance * T{0};
    at.store(table[Table::mean], mean);
    at.store(table[Table::variance], variance);
    at.store(table[Table::inverse_deviation], inverse);
    at.store(table[Table::gain], gamma.data != nullptr ? inverse * at.load(gamma) : inverse);
    at.store(table[Table::offset], beta.data != nullptr ? at.load(beta) : V(0));
  }

  /// Moves the moving statistics this share of the way to the batch's.
  template <class At>
  TENON_KERNEL void blend(At at, T share) const {
    const auto mean = at.load(moving_mean) * (1 - share) + at.load(table[Table::mean]) * share;
    const auto variance = at.load(moving_variance) * (1 - share) + at.load(table[Table::variance]) * share;
    if (!at.all(math::is_finite(mean + variance))) return;
    at.store(moving_mean, mean);
    at.store(moving_variance, variance);
  }
};

/// Sums about a value from the middle of the data, not about zero, so that the variance does not cancel.
template <class T>
struct ShiftedMoments {
  View<const T> x;

  template <class At>
  [[nodiscard]] TENON_KERNEL ValueOf<At> shift(At at) const {
    return at.on_row(x.rows * 7 / 17).load(x);
  }
  template <class At>
  TENON_KERNEL Pack<ValueOf<At>, 2> operator()(At at) const {
    read_ahead(at, x);
    const auto distance = at.load(x) - shift(at);
    return {distance, distance * distance};
  }
};

/// How far a batch moves the moving statistics towards its own.
struct MovingShare {
  /// One minus the momentum.
  double least;
  const StepState* state;
  const BatchHeader* batch;
  /// Whether the statistics came from earlier training. Null if the momentum is fixed.
  const std::uint8_t* learned;

  /// Young weights change fast, so the statistics stand for only the latest samples: a square root of them
  /// all balances lag against noise.
  [[nodiscard]] TENON_KERNEL double in_training() const {
    if (learned == nullptr) return least;
    const double recent = 1.5 * math::sqrt(state->trained_samples - samples());
    const double share = samples() / (samples() + (recent > trusted() ? recent : trusted()));
    return share > least ? share : least;
  }

  /// Its share of the samples so far, which leaves their mean. 0 unless they are being measured.
  [[nodiscard]] TENON_KERNEL double in_measuring() const {
    const bool refreshing = state->measuring == Measuring::to_refresh;
    if (state->measuring == Measuring::no || (refreshing && learned == nullptr)) return 0;
    return samples() / (state->evaluation.samples + (refreshing ? trusted() : 0));
  }

  [[nodiscard]] TENON_KERNEL double samples() const { return static_cast<double>(batch->samples); }
  /// Learned statistics stand for enough samples that a few small batches cannot spoil them.
  [[nodiscard]] TENON_KERNEL double trusted() const { return *learned != 0 ? 200 : 0; }
};

template <class T>
struct FinishMoments {
  ShiftedMoments<T> moments;
  Calibration<T> calibration;
  MovingShare share;

  template <class At>
  TENON_KERNEL void operator()(At at, const Pack<ValueOf<At>, 2>& sums) const {
    const T each = 1 / static_cast<T>(moments.x.rows);
    const auto distance = sums[0] * each;
    calibration.set(at, moments.shift(at) + distance, math::max(sums[1] * each - distance * distance, T{0}));
    if (const double part = share.in_measuring(); part > 0) calibration.blend(at, static_cast<T>(part));
  }
};

/// Normalisation and an activation, as a function that an epilogue can apply.
template <class T, class Function>
struct Normalize {
  ChannelTable<T> table;
  Function function;

  template <class At>
  TENON_KERNEL ValueOf<At> operator()(At at, ValueOf<At> x) const {
    return apply_at(function, at, table.normalize(at, x));
  }
};

/// The gradient that reaches the normalised value. The activation's slope is worked out again from x.
template <class T, class Function>
struct NormalizedSlope {
  ChannelTable<T> table;
  Function function;
  View<const T> x;
  View<const T> dy;

  template <class At>
  TENON_KERNEL Pack<ValueOf<At>, 2> operator()(At at) const {
    read_ahead(at, x);
    read_ahead(at, dy);
    const auto slope = at.load(dy) * function.slope(function(table.normalize(at, at.load(x))));
    return {slope, slope * standardized(at)};
  }
  template <class At>
  [[nodiscard]] TENON_KERNEL ValueOf<At> standardized(At at) const {
    return (at.load(x) - at.load(table[table.mean])) * at.load(table[table.inverse_deviation]);
  }
};

/// Runs in backward, so the moving statistics change only once the loss has proved finite.
template <class T>
struct FinishSlopes {
  Calibration<T> calibration;
  MovingShare share;

  template <class At>
  TENON_KERNEL void operator()(At at, const Pack<ValueOf<At>, 2>& sums) const {
    at.store(calibration.table[ChannelTable<T>::slope_sum], sums[0]);
    at.store(calibration.table[ChannelTable<T>::scaled_slope_sum], sums[1]);
    if (!share.state->halted) calibration.blend(at, static_cast<T>(share.in_training()));
  }
};

/// Copies a table's rows once for each pixel of a run.
template <class T>
struct RepeatColumns {
  View<const T> from;
  View<T> to;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    for (Index first = 0; first < to.cols; first += from.cols)
      at.store(to.columns(first, from.cols), at.load(from));
  }
};

/// Two sums for each column. It keeps them as the finish of one reduction, and is the term of the next.
template <class T>
struct PartialSums {
  View<T> first;
  View<T> second;

  template <class At>
  TENON_KERNEL void operator()(At at, const Pack<ValueOf<At>, 2>& sums) const {
    at.store(first, sums[0]);
    at.store(second, sums[1]);
  }
  template <class At>
  TENON_KERNEL Pack<ValueOf<At>, 2> operator()(At at) const {
    return {at.load(first), at.load(second)};
  }
};

template <class T, class Function, bool BatchStatistics>
struct BatchNormInputGradient {
  NormalizedSlope<T, Function> slopes;
  View<T> dx;
  /// One over the pixels in the batch.
  T each;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    const ChannelTable<T>& table = slopes.table;
    auto slope = slopes(at)[0];
    if constexpr (BatchStatistics) {
      slope = slope - (at.load(table[table.slope_sum]) +
                       slopes.standardized(at) * at.load(table[table.scaled_slope_sum])) *
                          each;
    }
    at.store(dx, slope * at.load(table[table.gain]));
  }
};

}  // namespace tenon::detail
