#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/backend/observer.hpp"
#include "tenon/core/exclusive.hpp"
#include "tenon/core/logs.hpp"
#include "tenon/core/step_state.hpp"
#include "tenon/model/inventory.hpp"
#include "tenon/train/step/moving_statistics.hpp"
#include "tenon/train/step/non_finite.hpp"

namespace tenon::detail {

inline void check_learning_rate(double rate) {
  if (!(rate >= 0 && std::isfinite(rate))) fail("the learning rate must not be ", rate);
}

/// The part of a Trainer that is the same for every network and backend, so that it is compiled once.
class TrainerCore : public DeviceRun, public std::enable_shared_from_this<TrainerCore> {
 public:
  using DeviceRun::DeviceRun;

  /// Steps sent to the device, and passes begun over training data.
  std::int64_t steps = 0;
  std::uint64_t passes = 0;
  /// The weights' revision when this trainer last changed or examined them.
  std::uint64_t known_revision = 0;
  Exclusive::Caller caller{};
  /// What `fit` last said about the order of its data.
  std::string announced_order;
  /// The last step was applied only in part, so this state must not be checkpointed.
  bool partial = false;
  /// A learning rate that other ranks have yet to hear of, or NaN.
  double new_rate = NAN;

  /// Comes before each training step, and before a checkpoint.
  void notice_changed_weights() {
    if (std::exchange(known_revision, layout.revision) != layout.revision) judge_statistics(*this);
  }

  void count_step() {
    // How often the host waits for an asynchronous device to see whether all is well. No weight changes after
    // a failure, however late it is seen.
    constexpr std::int64_t steps_between_checks = 128;
    partial = false;
    known_revision = ++layout.revision;
    if (++steps % steps_between_checks == 0 || !layout.asynchronous) checked_state();
  }

  /// Waits for the device. A failure is thrown once; the trainer can then be used again.
  StepState checked_state() {
    const StepState state = read();
    if (state.failure != StepState::healthy) report(state);
    return state;
  }

  TENON_COLD void set_learning_rate(double rate) {
    check_learning_rate(rate);
    StepState state = checked_state();
    state.learning_rate = new_rate = rate;
    write(state);
  }

  TENON_COLD void reset(bool training) {
    StepState state = checked_state();
    (training ? state.training : state.evaluation) = {};
    write(state);
    set_confusion(training, {layout.classes});
  }

  TENON_COLD Logs logs(bool training) {
    const StepState state = checked_state();
    const Totals& totals = training ? state.training : state.evaluation;
    Logs result{{}, confusion(training)};
    for (int i = 0; const std::string& name : layout.names) {
      result.values.emplace_back(name,
                                 totals.sums[i] / std::max(i == 0 ? totals.samples : totals.targets, 1.0));
      ++i;
    }
    score_confusion(result);
    return result;
  }

  TENON_COLD ConfusionMatrix confusion(bool training) {
    ConfusionMatrix matrix{layout.classes};
    if (layout.classes > 0) copy(matrix.counts.data(), counts(training), count_bytes());
    return matrix;
  }
  TENON_COLD void set_confusion(bool training, const ConfusionMatrix& matrix) {
    if (layout.classes > 0) copy(counts(training), matrix.counts.data(), count_bytes());
  }

 private:
  /// Fills in the metrics that follow from the confusion matrix.
  virtual void score_confusion(Logs& logs) const = 0;

  [[nodiscard]] std::size_t count_bytes() const {
    return layout.classes * layout.classes * sizeof(std::uint64_t);
  }
  [[nodiscard]] std::byte* counts(bool training) const {
    return layout.confusion + (training ? 0 : count_bytes());
  }

  [[noreturn]] TENON_COLD void report(const StepState& state) {
    steps = state.steps;
    partial = state.failure != StepState::loss_failed;
    throw NonFiniteFinder{*this}.explain(state);
  }
};

}  // namespace tenon::detail
