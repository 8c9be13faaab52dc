#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tenon/backend/host.hpp"
#include "tenon/callbacks/monitor.hpp"

namespace tenon {

/// Ends training once a value has stopped improving.
struct EarlyStopping {
  std::string monitor = "val_loss";
  Goal goal = Goal::automatic;
  /// A smaller gain than this is none.
  double min_delta = 0;
  /// How many epochs without a gain end the run.
  int patience = 0;
  /// The epochs at the start that are not judged.
  int start_from_epoch = 0;
  /// Ends with the best epoch's weights, stopped or not. Memory for a copy on the host is taken before the
  /// first step.
  bool restore_best_weights = false;

  class Hooks;
};

class EarlyStopping::Hooks final : public detail::Hooks {
 public:
  TENON_COLD Hooks(const EarlyStopping& given, TrainingRun& run)
      : detail::Hooks{"early_stopping"},
        options_{given},
        monitor_{"EarlyStopping", given.monitor, given.goal, given.min_delta, run} {
    detail::check_not_negative("EarlyStopping", "patience", given.patience);
    detail::check_not_negative("EarlyStopping", "start_from_epoch", given.start_from_epoch);
    if (given.restore_best_weights) reserve(detail::TrainerState{run.core}.weights());
  }

  TENON_COLD void state(const Keeper& keep) override {
    monitor_.state(keep);
    keep("waited", waited_);
    if (!options_.restore_best_weights) return;
    Checkpoint kept = has_best_ ? best_weights_ : Checkpoint{};
    keep("best_weights", kept);
    if (!keep.saves() && !kept.arrays.empty()) remember(kept);
  }

  TENON_COLD void on_epoch_end(TrainingRun& run) override {
    if (run.epoch() <= options_.start_from_epoch) return;
    if (monitor_.improves(run)) {
      waited_ = 0;
      if (options_.restore_best_weights) remember(detail::TrainerState{run.core}.weights());
    } else if (++waited_ >= options_.patience && run.epoch() > 1) {
      run.note(detail::text("Stopping early: ", monitor_.name, " has not improved since epoch ",
                            monitor_.best_epoch, '.'));
      run.stop();
    }
  }

  TENON_COLD void on_train_end(TrainingRun& run) override {
    if (!has_best_) return;
    detail::TrainerState{run.core}.set_weights(best_weights_);
    run.note(detail::text("Restored the weights of epoch ", monitor_.best_epoch, '.'));
  }

 private:
  /// Takes the memory for a copy now, so that a run which starts can also end.
  TENON_COLD void reserve(const Checkpoint& weights) {
    const std::size_t bytes = weights.size_bytes();
    const auto memory = detail::within_memory("EarlyStopping's copy of the best weights", bytes,
                                              [&] { return std::make_shared<std::vector<char>>(bytes); });
    char* next = memory->data();
    for (const auto& [key, array] : weights.arrays) {
      char* const own = std::exchange(next, next + array.size_bytes());
      best_weights_.arrays[key] = SavedArray::at(array.dtype, array.shape, {memory, own});
      copies_.push_back(
          {key, array.dtype, array.shape, reinterpret_cast<std::byte*>(own), detail::HostDevice::copy});
    }
  }

  TENON_COLD void remember(const Checkpoint& weights) {
    detail::replace(copies_, {weights.arrays.begin(), weights.arrays.end()});
    has_best_ = true;
  }

  const EarlyStopping& options_;
  detail::Monitor monitor_;
  int waited_ = 0;
  /// The same memory, to read and to write.
  Checkpoint best_weights_;
  std::vector<detail::DeviceTensor> copies_;
  bool has_best_ = false;
};

}  // namespace tenon
