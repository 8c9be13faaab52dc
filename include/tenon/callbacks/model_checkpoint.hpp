#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "tenon/callbacks/goal.hpp"
#include "tenon/callbacks/signals.hpp"
#include "tenon/train/callback.hpp"

namespace tenon {

/// Saves the whole run, as "epoch-0003-step-000005625.npz", so that it can go on as if it had never stopped.
struct ModelCheckpoint {
  std::filesystem::path folder;
  /// Continues from the folder's newest checkpoint, if it has one. Otherwise such a folder is refused.
  bool resume = false;
  /// When to save; 0 is never. The last epoch is always saved.
  int every_epochs = 1;
  std::int64_t every_steps = 0;
  std::chrono::duration<double> every_time{};
  /// On SIGINT or SIGTERM, saves after the current step and throws Interrupted.
  bool on_signal = false;
  /// Deletes all but this many of the newest; 0 keeps all.
  int keep = 3;
  /// If it names a logged value, such as "val_loss", saves only the epochs that improve on it.
  std::string best{};
  Goal goal = Goal::automatic;

  // For `fit`.
  static constexpr bool writes_output = true;
  TENON_LAZY_ENTRY [[nodiscard]] std::unique_ptr<detail::Hooks> hooks(TrainingRun& run) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/callbacks/model_checkpoint.ipp"
#endif
