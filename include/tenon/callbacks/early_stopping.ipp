#pragma once

#include "tenon/callbacks/early_stopping.hpp"

#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/core/system/machine.hpp"
#include "tenon/model/device_tensor.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/trainer_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {
namespace detail {

TENON_LAZY class EarlyStoppingHooks final : public Hooks {
 public:
  TENON_COLD EarlyStoppingHooks(const EarlyStopping& given, TrainingRun& run)
      : Hooks{"early_stopping"},
        options_{given},
        monitor_{"EarlyStopping", given.monitor, given.goal, given.min_delta, run} {
    check_not_negative("EarlyStopping", "patience", given.patience);
    check_not_negative("EarlyStopping", "start_from_epoch", given.start_from_epoch);
    if (given.restore_best_weights) reserve(tensors_of(run.state.step, TensorSet::weights));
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
      if (options_.restore_best_weights) remember(tensors_of(run.state.step, TensorSet::weights));
    } else if (++waited_ >= options_.patience && run.epoch() > 1) {
      run.note(text("Stopping early: ", monitor_.name, " has not improved since epoch ", monitor_.best_epoch,
                    '.'));
      run.stop();
    }
  }

  TENON_COLD void on_train_end(TrainingRun& run) override {
    if (!has_best_) return;
    set_tensors(run.state.step, TensorSet::weights, best_weights_);
    run.note(text("Restored the weights of epoch ", monitor_.best_epoch, '.'));
  }

 private:
  /// Takes the memory for a copy now, so that a run which starts can also end.
  TENON_COLD void reserve(const Checkpoint& weights) {
    const std::size_t bytes = weights.size_bytes();
    const auto memory = within_memory("EarlyStopping's copy of the best weights", bytes,
                                      [&] { return std::make_shared<std::vector<char>>(bytes); });
    char* next = memory->data();
    for (const auto& [key, array] : weights.arrays) {
      char* const own = std::exchange(next, next + array.size_bytes());
      best_weights_.arrays[key] = SavedArray::at(array.dtype, array.shape, {memory, own});
      copies_.push_back({key, array.dtype, array.shape, reinterpret_cast<std::byte*>(own),
                         [](void* to, const void* from, std::size_t size) { std::memcpy(to, from, size); }});
    }
  }

  TENON_COLD void remember(const Checkpoint& weights) {
    replace(copies_, {weights.arrays.begin(), weights.arrays.end()});
    has_best_ = true;
  }

  const EarlyStopping& options_;
  Monitor monitor_;
  int waited_ = 0;
  /// The same memory, to read and to write.
  Checkpoint best_weights_;
  std::vector<DeviceTensor> copies_;
  bool has_best_ = false;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::unique_ptr<detail::Hooks> EarlyStopping::hooks(TrainingRun& run) const {
  return std::unique_ptr<detail::Hooks>{new detail::EarlyStoppingHooks<>{*this, run}};
}

}  // namespace tenon
