#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/train/callback.hpp"
#include "tenon/train/cursor.hpp"
#include "tenon/train/progress.hpp"
#include "tenon/train/trainer_state.hpp"

namespace tenon {

struct FitOptions {
  int epochs = 1;
  /// If set, an epoch is this many steps. The data goes on where it was, and starts again when it ends.
  std::int64_t steps_per_epoch = 0;
  /// Where the device line, the progress and notes go. Null for silence.
  std::ostream* log = &std::cout;
  /// Resumes even if the data is not as the checkpoint had it. The run then goes on with a new pass.
  bool allow_changed_data = false;
  /// By default, data that has random access and no shuffle of its own is shuffled for each epoch, and a
  /// resumed run does as its checkpoint did. `false` keeps the order given. `true` refuses data that cannot
  /// be shuffled.
  std::optional<bool> shuffle{};
};

/// One call of `fit`, as its callbacks see it.
class TrainingRun {
 public:
  TrainingRun(const TrainingRun&) = delete;
  TrainingRun& operator=(const TrainingRun&) = delete;

  /// The epoch in progress, counted from 1, or else the last one finished.
  [[nodiscard]] int epoch() const { return static_cast<int>(history_.epochs.size()) + (in_epoch_ ? 1 : 0); }
  [[nodiscard]] bool in_epoch() const { return in_epoch_; }
  /// The steps that the trainer has taken.
  [[nodiscard]] std::int64_t steps() const { return core.steps; }
  /// No epoch will follow.
  [[nodiscard]] bool finished() const { return !in_epoch_ && (stopping() || epoch() >= options.epochs); }

  /// The means of the epoch so far, which waits for a GPU. Once it has ended, all that it logged.
  [[nodiscard]] TENON_COLD Logs logs() const {
    return in_epoch_ || history_.epochs.empty() ? core.logs(true) : history_.epochs.back();
  }
  [[nodiscard]] const History& history() const { return history_; }
  /// What each epoch will log.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] TENON_COLD bool logs_value(std::string_view name) const {
    for (const std::string& logged : names_) {
      if (logged == name) return true;
    }
    return false;
  }

  [[nodiscard]] double learning_rate() const { return core.read().learning_rate; }
  void set_learning_rate(double rate) { core.set_learning_rate(rate); }

  /// Ends training after this step. The epoch is still validated and logged.
  void stop() { stopped_by_ = speaker_; }
  [[nodiscard]] bool stopping() const { return !stopped_by_.empty(); }

  /// Writes a line to the log, clear of the progress bar.
  TENON_COLD void note(const std::string& line) {
    if (progress_) return progress_->note(line);
    if (options.log != nullptr) *options.log << line << std::endl;
  }

  /// The whole run as it stands.
  [[nodiscard]] TENON_COLD Checkpoint checkpoint() {
    Checkpoint saved = detail::TrainerState{core}.save();
    DataPlace place{supply.bookmark(), supply.size_hint(), supply.recipe, supply.layout,
                    supply.shuffle.has_value()};
    keep_place(Keeper::saving(saved, "run"), place);
    keep_later_fields(Keeper::saving(saved, "run"), place);
    keep_history(Keeper::saving(saved, "history"));
    for (const auto& hooks : hooks_) hooks->state(Keeper::saving(saved, hooks->name));
    return saved;
  }

  const FitOptions options;
  // For the built-in callbacks.
  detail::TrainerCore& core;
  detail::Supply& supply;
  TENON_COLD void log_learning_rate() {
    if (!logs_value("learning_rate")) names_.emplace_back("learning_rate");
  }

 protected:
  TrainingRun(detail::TrainerCore& trainer, detail::Supply& data, const FitOptions& given)
      : options{given}, core{trainer}, supply{data}, names_{trainer.layout.names} {}
  ~TrainingRun() = default;

  TENON_COLD void restore(const Checkpoint& from) {
    const StepState fresh = core.checked_state();
    DataPlace place{.recipe = supply.recipe, .layout = {.batch = 0}};
    keep_place(Keeper::restoring(from, "run"), place);
    keep_later_fields(Keeper::restoring(from, "run", false), place);
    keep_history(Keeper::restoring(from, "history", false));
    const std::string change = change_from(place);
    if (!change.empty() && !options.allow_changed_data) {
      detail::fail(from.origin, ": ", change,
                   ". Give the run its own data and seeds, or set FitOptions::allow_changed_data");
    }
    if (epoch() > options.epochs) {
      detail::fail(from.origin, ": it has reached epoch ", epoch(), ", but only ", options.epochs,
                   " are asked for. The epochs before the checkpoint count too");
    }
    detail::TrainerState{core}.restore(from);
    supply.seek(change.empty() ? place.bookmark : detail::Bookmark{.first_pass = core.passes});
    // After a change of data, the checkpoint has no say.
    set_shuffle(options.shuffle.value_or(place.shuffled || !change.empty()));
    if (place.size > 0) epoch_elements_ = epoch_elements_ * supply.size_hint() / place.size;
    if (!change.empty()) epoch_elements_ = 0;

    bool still_stopped = false;
    for (const auto& hooks : hooks_) {
      hooks->state(Keeper::restoring(from, hooks->name, false));
      still_stopped |= hooks->name == stopped_by_;
    }
    if (!still_stopped) stopped_by_.clear();

    note(detail::text("Resuming from ", from.origin, in_epoch_ ? ", in epoch " : ", after epoch ", epoch(),
                      " and step ", steps(), finished() ? ". Nothing is left to train." : "."));
    if (!change.empty()) note("The data has changed, so a new pass over it begins.");
    if (fresh.seed.bits(0) != core.read().seed.bits(0)) {
      note("Warning: the checkpoint was made with another seed, which dropout and shuffling go on using.");
    }
    // The saved rate wins, since callbacks may have lowered it, unless the program now asks for another.
    if (std::exchange(starting_rate_, fresh.learning_rate) != fresh.learning_rate) {
      note(detail::text("The program's learning rate has changed, so the run goes on with ", starting_rate_,
                        '.'));
      set_learning_rate(starting_rate_);
    }
  }

  /// From the seed on the device, which all ranks share and a checkpoint keeps.
  [[nodiscard]] Random data_random() const {
    constexpr std::uint64_t beyond_any_step = std::uint64_t{1} << 62;
    return core.read().seed.fork(beyond_any_step);
  }

  TENON_COLD void set_shuffle(bool wanted) {
    supply.shuffle.reset();
    if (wanted && supply.layout.order == detail::Order::random_access) supply.shuffle = data_random();
  }

  std::vector<std::unique_ptr<detail::Hooks>> hooks_;
  std::vector<std::string> names_;
  History history_;
  std::optional<detail::Progress> progress_;
  double starting_rate_ = 0;
  /// The callback that is running, and the one that called `stop`.
  std::string_view speaker_;
  std::string stopped_by_;

  bool in_epoch_ = false;
  /// What the epoch in progress has taken so far, and whether only its validation is left.
  std::int64_t epoch_steps_ = 0;
  std::int64_t epoch_samples_ = 0;
  std::uint64_t epoch_elements_ = 0;
  bool trained_ = false;
  /// Its statistics have been measured, if they are to be.
  bool refreshed_ = false;

 private:
  /// Where a run stands in its data, and what is known of that data.
  struct DataPlace {
    detail::Bookmark bookmark{};
    std::uint64_t size = 0;
    std::string recipe{};
    detail::DataLayout layout{};
    bool shuffled = false;
  };

  /// How this run's data differs, or nothing.
  [[nodiscard]] TENON_COLD std::string change_from(const DataPlace& saved) const {
    const auto spelled = [](const std::string& recipe) {
      return recipe.empty() ? "data" : "data | " + recipe;
    };
    if (saved.recipe != supply.recipe) {
      return detail::text("it was trained on `", spelled(saved.recipe), "`, but this run has `",
                          spelled(supply.recipe), '`');
    }
    if (saved.bookmark.taken == 0) return {};
    const detail::DataLayout& own = supply.layout;
    if ((own.order == detail::Order::random_access && options.shuffle.value_or(saved.shuffled)) !=
        saved.shuffled)
      return detail::text("it stands within a pass that fit ",
                          saved.shuffled ? "shuffled" : "did not shuffle");
    if (saved.layout.counted_batch != own.counted_batch && saved.layout.batch > 0) {
      return detail::text("it stands within a pass whose adaptors count batches of ",
                          saved.layout.counted_batch, ", but this run's count batches of ",
                          own.counted_batch);
    }
    const bool in_samples = saved.layout.batch > 0;
    const std::uint64_t was = in_samples ? saved.layout.samples : saved.size;
    const std::uint64_t is = in_samples ? own.samples : supply.size_hint();
    if (was == 0 || is == 0 || was == is || (!in_samples && only_batches_differ(was))) return {};
    return detail::text("it stands within a data set of ", was, " elements, but this one has ", is);
  }

  /// Version 1 gives the data's size only in batches. The epoch's totals show how large those were.
  [[nodiscard]] bool only_batches_differ(std::uint64_t batches) const {
    if (supply.layout.counted_batch > 1 || epoch_elements_ == 0) return false;
    const auto batch = (static_cast<std::uint64_t>(epoch_samples_) + epoch_elements_ - 1) / epoch_elements_;
    const std::uint64_t samples = supply.layout.samples;
    return batch > 0 && batch != supply.layout.batch &&
           (samples / batch == batches || (samples + batch - 1) / batch == batches);
  }

  /// Version 1 lacks these, or has only the recipe.
  TENON_COLD void keep_later_fields(const Keeper& keep, DataPlace& place) {
    keep("refreshed", refreshed_);
    keep("recipe", place.recipe);
    keep("shuffled", place.shuffled);
    keep("samples", place.layout.samples);
    keep("batch", place.layout.batch);
    keep("counted_batch", place.layout.counted_batch);
  }

  TENON_COLD void keep_place(const Keeper& keep, DataPlace& place) {
    keep("in_epoch", in_epoch_);
    keep("epoch_steps", epoch_steps_);
    keep("epoch_samples", epoch_samples_);
    keep("epoch_elements", epoch_elements_);
    keep("trained", trained_);
    keep("stopped_by", stopped_by_);
    keep("starting_rate", starting_rate_);
    keep("first_pass", place.bookmark.first_pass);
    keep("taken", place.bookmark.taken);
    keep("position", place.bookmark.position);
    keep("data_size", place.size);
  }

  /// A value that the saved run did not log is NaN in its epochs.
  TENON_COLD void keep_history(const Keeper& keep) {
    std::vector<Logs>& epochs = history_.epochs;
    for (const std::string& name : names_) {
      std::vector<double> course = keep.saves() ? history_[name] : std::vector<double>{};
      keep(name, course);
      if (keep.saves()) continue;
      if (name == names_.front()) epochs.resize(course.size());
      for (std::size_t i = 0; i < epochs.size(); ++i) {
        epochs[i].values.emplace_back(name, i < course.size() ? course[i] : NAN);
      }
    }
    const std::size_t classes = core.layout.classes;
    for (std::size_t i = 0; classes > 0 && i < epochs.size(); ++i) {
      epochs[i].confusion.classes = classes;
      keep(detail::text("confusion/", i + 1), epochs[i].confusion.counts);
    }
  }
};

/// Continues from this checkpoint: `trainer.fit(data, options, Resume{read_checkpoint(path)})`.
struct Resume {
  Checkpoint from;

  class Hooks final : public detail::Hooks {
   public:
    Hooks(const Resume& given, TrainingRun& /*run*/) : detail::Hooks{"resume"}, given_{given} {}
    std::optional<Checkpoint> offer(TrainingRun& /*run*/) override { return given_.from; }

   private:
    const Resume& given_;
  };
};

}  // namespace tenon
