#pragma once

#include "tenon/callbacks/model_checkpoint.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/store/checkpoint_folder.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/trainer_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {
namespace detail {

TENON_LAZY class ModelCheckpointHooks final : public Hooks {
  using Clock = std::chrono::steady_clock;
  static constexpr std::string_view owner = "ModelCheckpoint";

 public:
  TENON_COLD ModelCheckpointHooks(const ModelCheckpoint& given, TrainingRun& run)
      : Hooks{given.best.empty() ? "checkpoints" : "best_checkpoints"},
        options_{checked(given)},
        monitor_{given.best.empty() ? std::nullopt
                                    : std::optional{Monitor{owner, given.best, given.goal, 0, run}}},
        folder_{given.folder} {
    if (!given.resume && !folder_.empty()) {
      fail(given.folder.string(),
           ": it holds the checkpoints of an earlier run. Resume that run, choose "
           "another folder, or delete them");
    }
    folder_.check_room(tensors_of(run.state.step, TensorSet::all).size_bytes());
    if (given.on_signal) signals_.emplace();
  }

  TENON_COLD void on_start(TrainingRun& run) override {
    if (!folder_.empty()) {
      // Losing work is worth a line even in a silent run.
      run.offer(folder_.newest([&](const std::string& line) {
        run.options().log != nullptr ? run.note(line) : static_cast<void>(std::cerr << line << '\n');
      }));
    } else if (options_.resume) {
      run.note(text("There is no checkpoint in ", options_.folder.string(), " yet."));
    }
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
    const bool signalled = signals_ && SignalWatch::pending();
    if (due_ || signalled || (trained_ && !monitor_ && run.finished())) save(run, signalled);
  }

  TENON_COLD void on_failed_validation(TrainingRun& run) override {
    if (!monitor_ && run.steps() != saved_steps_) save(run, false);
  }

 private:
  TENON_COLD static ModelCheckpoint checked(const ModelCheckpoint& given) {
    if (given.folder.empty()) fail(owner, " needs a folder");
    check_not_negative(owner, "every_epochs", given.every_epochs);
    check_not_negative(owner, "every_steps", static_cast<double>(given.every_steps));
    check_not_negative(owner, "every_time", given.every_time.count());
    check_not_negative(owner, "keep", given.keep);
    const bool timed = given.every_epochs != 1 || given.every_steps > 0 || given.every_time.count() > 0;
    if (!given.best.empty() && (timed || given.on_signal)) {
      fail(owner,
           ": best saves only the epochs that improve. To save at other times too, add a second "
           "ModelCheckpoint with a folder of its own");
    }
    if (given.best.empty() && given.goal != Goal::automatic) fail(owner, ": a goal needs best");
    return given;
  }

  TENON_COLD void save(TrainingRun& run, bool signalled) {
    due_ = false;
    saved_steps_ = run.steps();
    const auto file =
        folder_.add(run.checkpoint(), run.epoch(), run.steps(), static_cast<std::size_t>(options_.keep));
    saved_at_ = Clock::now();
    if (!signalled) return;
    const int number = SignalWatch::take();
    throw Interrupted{text("stopped by ", number == SIGINT ? "SIGINT" : "SIGTERM", " after step ",
                           run.steps(), ". The run can resume from ", file.string()),
                      number};
  }

  const ModelCheckpoint options_;
  std::optional<Monitor> monitor_;
  CheckpointFolder<> folder_;
  std::optional<SignalWatch> signals_;
  Clock::time_point saved_at_;
  std::int64_t saved_steps_ = -1;
  bool due_ = false;
  /// An epoch has ended since the run began or resumed.
  bool trained_ = false;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::unique_ptr<detail::Hooks> ModelCheckpoint::hooks(TrainingRun& run) const {
  return std::unique_ptr<detail::Hooks>{new detail::ModelCheckpointHooks<>{*this, run}};
}

}  // namespace tenon
