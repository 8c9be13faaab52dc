#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/callbacks/signals.hpp"
#include "tenon/store/checkpoint_folder.hpp"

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

  class Hooks;
};

class ModelCheckpoint::Hooks final : public detail::Hooks {
  using Clock = std::chrono::steady_clock;
  static constexpr std::string_view owner = "ModelCheckpoint";

 public:
  TENON_COLD Hooks(const ModelCheckpoint& given, TrainingRun& run)
      : detail::Hooks{given.best.empty() ? "checkpoints" : "best_checkpoints"},
        options_{checked(given)},
        monitor_{given.best.empty() ? std::nullopt
                                    : std::optional{detail::Monitor{owner, given.best, given.goal, 0, run}}},
        folder_{given.folder} {
    if (!given.resume && !folder_.empty()) {
      detail::fail(given.folder.string(),
                   ": it holds the checkpoints of an earlier run. Resume that run, choose "
                   "another folder, or delete them");
    }
    folder_.check_room(detail::TrainerState{run.core}.tensors().size_bytes());
    if (given.on_signal) signals_.emplace();
  }

  TENON_COLD std::optional<Checkpoint> offer(TrainingRun& run) override {
    if (!folder_.empty()) {
      // Losing work is worth a line even in a silent run.
      return folder_.newest([&](const std::string& line) {
        run.options.log != nullptr ? run.note(line) : static_cast<void>(std::cerr << line << '\n');
      });
    }
    if (options_.resume)
      run.note(detail::text("There is no checkpoint in ", options_.folder.string(), " yet."));
    return std::nullopt;
  }

  TENON_COLD void state(const Keeper& keep) override {
    if (!monitor_) return;
    monitor_->state(keep);
    // In case the run died between another folder's checkpoint of this epoch and this one's.
    keep("due", due_);
  }

  void on_train_begin(TrainingRun& /*run*/) override { saved_at_ = Clock::now(); }

  void on_step_end(TrainingRun& run) override {
    due_ |= options_.every_steps > 0 && run.steps() % options_.every_steps == 0;
    due_ |= options_.every_time.count() > 0 && Clock::now() - saved_at_ >= options_.every_time;
  }

  TENON_COLD void on_epoch_end(TrainingRun& run) override {
    due_ = monitor_ ? monitor_->improves(run)
                    : options_.every_epochs > 0 && run.epoch() % options_.every_epochs == 0;
    trained_ = true;
  }

  void at_rest(TrainingRun& run) override {
    const bool signalled = signals_ && detail::SignalWatch::pending();
    if (due_ || signalled || (trained_ && !monitor_ && run.finished())) save(run, signalled);
  }

  TENON_COLD void on_failed_validation(TrainingRun& run) override {
    if (!monitor_ && run.steps() != saved_steps_) save(run, false);
  }

 private:
  TENON_COLD static ModelCheckpoint checked(const ModelCheckpoint& given) {
    if (given.folder.empty()) detail::fail(owner, " needs a folder");
    detail::check_not_negative(owner, "every_epochs", given.every_epochs);
    detail::check_not_negative(owner, "every_steps", static_cast<double>(given.every_steps));
    detail::check_not_negative(owner, "every_time", given.every_time.count());
    detail::check_not_negative(owner, "keep", given.keep);
    const bool timed = given.every_epochs != 1 || given.every_steps > 0 || given.every_time.count() > 0;
    if (!given.best.empty() && (timed || given.on_signal)) {
      detail::fail(owner,
                   ": best saves only the epochs that improve. To save at other times too, add a second "
                   "ModelCheckpoint with a folder of its own");
    }
    if (given.best.empty() && given.goal != Goal::automatic) detail::fail(owner, ": a goal needs best");
    return given;
  }

  TENON_COLD void save(TrainingRun& run, bool signalled) {
    due_ = false;
    saved_steps_ = run.steps();
    const auto file =
        folder_.add(run.checkpoint(), run.epoch(), run.steps(), static_cast<std::size_t>(options_.keep));
    saved_at_ = Clock::now();
    if (!signalled) return;
    const int number = detail::SignalWatch::take();
    throw Interrupted{detail::text("stopped by ", number == SIGINT ? "SIGINT" : "SIGTERM", " after step ",
                                   run.steps(), ". The run can resume from ", file.string()),
                      number};
  }

  const ModelCheckpoint options_;
  std::optional<detail::Monitor> monitor_;
  detail::CheckpointFolder folder_;
  std::optional<detail::SignalWatch> signals_;
  Clock::time_point saved_at_;
  std::int64_t saved_steps_ = -1;
  bool due_ = false;
  /// An epoch has ended since the run began or resumed.
  bool trained_ = false;
};

}  // namespace tenon
