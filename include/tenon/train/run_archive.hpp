#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tenon/train/run_state.hpp"
#include "tenon/train/trainer_state.hpp"

namespace tenon::detail {

/// Moves a whole run to and from checkpoints.
TENON_LAZY class RunArchive {
 public:
  explicit RunArchive(RunState& run) : run_{run}, step_{run.step}, source_{run.source} {}

  /// Orders checkpoints by how far they have come.
  [[nodiscard]] TENON_COLD static std::int64_t reach(const Checkpoint& saved) {
    std::int64_t steps = 0;
    bool in_epoch = false;
    Keeper::restoring(saved, "trainer")("steps", steps);
    Keeper::restoring(saved, "run")("in_epoch", in_epoch);
    return 2 * std::clamp<std::int64_t>(steps, 0, INT64_MAX / 4) + (in_epoch ? 0 : 1);
  }

  [[nodiscard]] TENON_COLD Checkpoint save() {
    Checkpoint saved = save_trainer(step_);
    SavedData data{source_.bookmark(), source_.size_hint(), source_.recipe, source_.layout,
                   source_.shuffle.has_value()};
    keep_progress(Keeper::saving(saved, "run"), data);
    keep_later_fields(Keeper::saving(saved, "run"), data);
    keep_history(Keeper::saving(saved, "history"));
    for (const auto& hooks : run_.hooks) hooks->state(Keeper::saving(saved, hooks->name));
    return saved;
  }

  TENON_COLD void restore(const Checkpoint& from) {
    const StepState fresh = step_.checked_state();
    SavedData data{.recipe = source_.recipe, .layout = {.batch = 0}};
    keep_progress(Keeper::restoring(from, "run"), data);
    keep_later_fields(Keeper::restoring(from, "run", false), data);
    keep_history(Keeper::restoring(from, "history", false));
    const std::string change = change_from(data);
    if (!change.empty() && !run_.options.allow_changed_data) {
      fail(from.origin, ": ", change,
           ". Give the run its own data and seeds, or set FitOptions::allow_changed_data");
    }
    if (run_.epoch() > run_.options.epochs) {
      fail(from.origin, ": it has reached epoch ", run_.epoch(), ", but only ", run_.options.epochs,
           " are asked for. The epochs before the checkpoint count too");
    }
    restore_trainer(step_, from);
    source_.seek(change.empty() ? data.bookmark : Bookmark{.first_pass = step_.passes});
    // After a change of data, the checkpoint has no say.
    run_.set_shuffle(run_.options.shuffle.value_or(data.shuffled || !change.empty()));
    if (data.size > 0) run_.epoch_elements = run_.epoch_elements * source_.size_hint() / data.size;
    if (!change.empty()) run_.epoch_elements = 0;

    bool still_stopped = false;
    for (const auto& hooks : run_.hooks) {
      hooks->state(Keeper::restoring(from, hooks->name, false));
      still_stopped |= hooks->name == run_.stopped_by;
    }
    if (!still_stopped) run_.stopped_by.clear();

    run_.note(text("Resuming from ", from.origin, run_.in_epoch ? ", in epoch " : ", after epoch ",
                   run_.epoch(), " and step ", step_.steps,
                   run_.finished() ? ". Nothing is left to train." : "."));
    if (!change.empty()) run_.note("The data has changed, so a new pass over it begins.");
    if (fresh.seed.bits(0) != step_.read().seed.bits(0)) {
      run_.note(
          "Warning: the checkpoint was made with another seed, which dropout and shuffling go on using.");
    }
    // The saved rate wins, since callbacks may have lowered it, unless the program now asks for another.
    if (std::exchange(run_.starting_rate, fresh.learning_rate) != fresh.learning_rate) {
      run_.note(
          text("The program's learning rate has changed, so the run goes on with ", run_.starting_rate, '.'));
      step_.set_learning_rate(run_.starting_rate);
    }
  }

 private:
  /// Where a run stands in its data, and what is known of that data.
  struct SavedData {
    Bookmark bookmark{};
    std::uint64_t size = 0;
    std::string recipe{};
    DataLayout layout{};
    bool shuffled = false;
  };

  /// How this run's data differs, or nothing.
  [[nodiscard]] TENON_COLD std::string change_from(const SavedData& saved) const {
    const auto spelled = [](const std::string& recipe) {
      return recipe.empty() ? "data" : "data | " + recipe;
    };
    if (saved.recipe != source_.recipe) {
      return text("it was trained on `", spelled(saved.recipe), "`, but this run has `",
                  spelled(source_.recipe), '`');
    }
    if (saved.bookmark.taken == 0) return {};
    const DataLayout& own = source_.layout;
    if ((own.order == Order::random_access && run_.options.shuffle.value_or(saved.shuffled)) !=
        saved.shuffled)
      return text("it stands within a pass that fit ", saved.shuffled ? "shuffled" : "did not shuffle");
    if (saved.layout.counted_batch != own.counted_batch && saved.layout.batch > 0) {
      return text("it stands within a pass whose adaptors count batches of ", saved.layout.counted_batch,
                  ", but this run's count batches of ", own.counted_batch);
    }
    const bool in_samples = saved.layout.batch > 0;
    const std::uint64_t was = in_samples ? saved.layout.samples : saved.size;
    const std::uint64_t is = in_samples ? own.samples : source_.size_hint();
    if (was == 0 || is == 0 || was == is || (!in_samples && only_batches_differ(was))) return {};
    return text("it stands within a data set of ", was, " elements, but this one has ", is);
  }

  /// Version 1 gives the data's size only in batches. The epoch's totals show how large those were.
  [[nodiscard]] bool only_batches_differ(std::uint64_t batches) const {
    if (source_.layout.counted_batch > 1 || run_.epoch_elements == 0) return false;
    const auto batch =
        (static_cast<std::uint64_t>(run_.epoch_samples) + run_.epoch_elements - 1) / run_.epoch_elements;
    const std::uint64_t samples = source_.layout.samples;
    return batch > 0 && batch != source_.layout.batch &&
           (samples / batch == batches || (samples + batch - 1) / batch == batches);
  }

  /// Version 1 lacks these, or has only the recipe.
  TENON_COLD void keep_later_fields(const Keeper& keep, SavedData& data) {
    keep("refreshed", run_.refreshed);
    keep("recipe", data.recipe);
    keep("shuffled", data.shuffled);
    keep("samples", data.layout.samples);
    keep("batch", data.layout.batch);
    keep("counted_batch", data.layout.counted_batch);
  }

  TENON_COLD void keep_progress(const Keeper& keep, SavedData& data) {
    keep("in_epoch", run_.in_epoch);
    keep("epoch_steps", run_.epoch_steps);
    keep("epoch_samples", run_.epoch_samples);
    keep("epoch_elements", run_.epoch_elements);
    keep("trained", run_.trained);
    keep("stopped_by", run_.stopped_by);
    keep("starting_rate", run_.starting_rate);
    keep("first_pass", data.bookmark.first_pass);
    keep("taken", data.bookmark.taken);
    keep("position", data.bookmark.position);
    keep("data_size", data.size);
  }

  /// A value that the saved run did not log is NaN in its epochs.
  TENON_COLD void keep_history(const Keeper& keep) {
    std::vector<Logs>& epochs = run_.history.epochs;
    for (const std::string& name : run_.names) {
      std::vector<double> course = keep.saves() ? run_.history[name] : std::vector<double>{};
      keep(name, course);
      if (keep.saves()) continue;
      if (name == run_.names.front()) epochs.resize(course.size());
      for (std::size_t i = 0; i < epochs.size(); ++i) {
        epochs[i].values.emplace_back(name, i < course.size() ? course[i] : NAN);
      }
    }
    const std::size_t classes = step_.classes_tallied();
    for (std::size_t i = 0; classes > 0 && i < epochs.size(); ++i) {
      epochs[i].confusion.classes = classes;
      keep(text("confusion/", i + 1), epochs[i].confusion.counts);
    }
  }

  RunState& run_;
  TrainingStep& step_;
  BatchSource& source_;
};

}  // namespace tenon::detail
