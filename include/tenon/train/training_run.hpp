#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tenon/core/run/checkpoint.hpp"
#include "tenon/core/run/logs.hpp"
#include "tenon/train/callback.hpp"
#include "tenon/train/fit_options.hpp"

namespace tenon {
namespace detail {
struct RunState;
}  // namespace detail

/// One call of `fit`, as its callbacks see it.
class TrainingRun {
 public:
  explicit TrainingRun(detail::RunState& run) : state{run} {}
  TrainingRun(const TrainingRun&) = delete;
  TrainingRun& operator=(const TrainingRun&) = delete;

  [[nodiscard]] const FitOptions& options() const;
  /// The epoch in progress, counted from 1, or else the last one finished.
  [[nodiscard]] int epoch() const;
  [[nodiscard]] bool in_epoch() const;
  /// The steps that the trainer has taken.
  [[nodiscard]] std::int64_t steps() const;
  /// No epoch will follow.
  [[nodiscard]] bool finished() const;

  /// The means of the epoch so far, which waits for a GPU. Once it has ended, all that it logged.
  [[nodiscard]] Logs logs() const;
  [[nodiscard]] const History& history() const;
  /// What each epoch will log.
  [[nodiscard]] const std::vector<std::string>& names() const;

  [[nodiscard]] double learning_rate() const;
  void set_learning_rate(double rate);

  /// Ends training after this step. The epoch is still validated and logged.
  void stop();
  [[nodiscard]] bool stopping() const;

  /// Writes a line to the log, clear of the progress bar.
  void note(const std::string& line);

  /// The whole run as it stands.
  TENON_LAZY_ENTRY [[nodiscard]] Checkpoint checkpoint();

  // For the built-in callbacks.

  /// In `on_start`. The run continues from the checkpoint that has come furthest.
  TENON_LAZY_ENTRY void offer(Checkpoint from);
  detail::RunState& state;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/train/training_run.ipp"
#endif
