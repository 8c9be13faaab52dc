#pragma once

#include <cstdint>

#include "tenon/core/config.hpp"
#include "tenon/core/math.hpp"
#include "tenon/core/random.hpp"

// Whatever changes from step to step lives in the backend's memory, where kernels read it. A step is then the
// same sequence of calls every time, which a GPU can record once and replay.

namespace tenon {

/// Sent with each batch.
struct BatchHeader {
  /// Where these samples start within the step. Not 0 only when gradients are accumulated.
  Index first_sample = 0;
  /// Samples in the whole step, and their targets (one for each pixel) that are not ignored.
  Index samples = 0;
  Index targets = 0;
  /// With DataParallel the others count every rank's samples, and this counts one's.
  Index own_samples = 0;
};

/// The loss first, then the metrics.
using Scores = Pack<double, 8>;

/// Running sums for the mean loss and metrics.
struct Totals {
  Scores sums{};
  double samples = 0;
  double targets = 0;
};

enum class Measuring : std::uint8_t {
  no,
  to_recalibrate,  ///< On request, for every layer that learns.
  to_refresh,      ///< After an epoch of `fit`, for the layers that leave their momentum to Tenon.
};

struct StepState {
  static constexpr Index healthy = -1;
  static constexpr Index loss_failed = -2;

  /// Optimizer steps taken.
  std::int64_t steps = 0;
  /// The samples that the moving statistics have been through, the current step's included.
  double trained_samples = 0;
  double learning_rate = 0;
  Random seed;

  /// This step's random numbers, the optimizer's rate for it and the scores gathered so far.
  Random random;
  double rate = 0;
  Scores scores{};
  /// The learning rate after the schedule, before the optimizer's own corrections.
  double scheduled_rate = 0;
  /// For a loss that pools the batch: its sums.
  Pack<double, 2> pooled{};
  /// Why statistics are being measured, if they are. `evaluation.samples` then counts the samples so far.
  Measuring measuring = Measuring::no;

  double last_loss = 0;
  Totals training;
  Totals evaluation;

  /// `healthy`, `loss_failed` or the offset of a weight whose update was not finite. It stays set until the
  /// host has reported it.
  Index failure = healthy;
  /// No weight or statistic may change. Unlike `failure`, it is never written while kernels read it.
  bool halted = false;
  /// The samples in the batch that KeepFailedBatch has kept, if it has.
  Index failed_samples = 0;
};

namespace detail {

/// A gradient's squared norm, and the factor that brings the norm within its limit.
struct Norm {
  double squared;
  double factor;
};

}  // namespace detail
}  // namespace tenon
