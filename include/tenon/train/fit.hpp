#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

#include "tenon/core/system/machine.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {

/// A data set to evaluate after each epoch. It borrows an lvalue, and owns an rvalue.
template <class Data>
struct Validation {
  Data data;
};

template <class Data>
Validation(Data&&) -> Validation<Data>;

namespace detail {

template <class Extra>
inline constexpr bool is_validation = false;
template <class Data>
inline constexpr bool is_validation<Validation<Data>> = true;

TENON_COLD inline std::string describe(const DeviceRun& run) {
  return text("Tenon on ", run.device(), "; ", bytes_text(run.planned_bytes()), " planned");
}

/// One pass, with a call of `between` after each element.
TENON_COLD Logs evaluate(TrainerCore& core, Supply& supply, const auto& between) {
  core.reset(false);
  supply.start(0);
  while (supply.next()) between();
  return core.logs(false);
}

/// The loop of `Trainer::fit`.
class Fit final : public TrainingRun {
 public:
  /// Opens the validation set, and gives it to `read_validation`.
  using Validate = std::function<Logs(Fit& fit)>;

  TENON_COLD Fit(TrainerCore& trainer, Supply& data, const FitOptions& given, bool validates)
      : TrainingRun{trainer, data, given} {
    if (options.epochs < 0 || options.steps_per_epoch < 0)
      fail("epochs and steps_per_epoch must not be negative");
    if (options.shuffle.value_or(false) && !obstacle().empty())
      fail("fit cannot shuffle this data: ", obstacle(), ". Give its pipeline a shuffle of its own");
    for (const std::string& name : core.layout.names) {
      if (validates) names_.push_back("val_" + name);
    }
    starting_rate_ = learning_rate();
  }
  Fit(const Fit&) = delete;
  Fit& operator=(const Fit&) = delete;
  /// Last in, first out, since callbacks may stack signal handlers.
  TENON_COLD ~Fit() {
    while (!hooks_.empty()) hooks_.pop_back();
  }

  Validate validate;
  /// Opens the training data again, and gives it to `read_for_statistics`.
  std::function<void(Fit& fit)> refresh;
  /// Whether the progress is a bar that redraws itself.
  bool redraws = is_terminal(options.log);

  TENON_COLD void add(std::unique_ptr<Hooks> added) {
    const std::string kind = added->name;
    for (int earlier = 0; const auto& hooks : hooks_) {
      if (hooks->name == added->name) added->name = text(kind, '_', ++earlier);
    }
    hooks_.push_back(std::move(added));
  }

  TENON_COLD History run() {
    if (core.passes == 0) introduce();
    set_shuffle(options.shuffle.value_or(supply.layout.order == Order::random_access));
    resume();
    announce_order();
    if (validate && !finished()) validate(*this);
    started_ = true;
    tell(&Hooks::on_train_begin);
    rest();
    while (!finished()) run_epoch();
    tell(&Hooks::on_train_end);
    return std::move(history_);
  }

  /// Before training it feeds only one element, so that a wrong shape does not cost an epoch.
  TENON_COLD Logs read_validation(Supply& held_out) try {
    if (started_) return evaluate(core, held_out, [this] { rest(); });
    // A stream that this run reads only once may have no element to spare.
    if (options.epochs > 1 || held_out.size_hint() > 0) {
      held_out.start(0);
      held_out.next();
    }
    return {};
  } catch (const std::exception& error) {
    if (started_) tell(&Hooks::on_failed_validation);
    // Other kinds of exception keep their type.
    if (typeid(error) == typeid(Error)) fail("in validation: ", error.what());
    throw;
  }

  /// A moving average always lags, so the statistics are measured with the weights as they now are. A quarter
  /// of the epoch's batches, forward only, adds at most a twelfth to its time.
  TENON_COLD void read_for_statistics(Supply& again) {
    constexpr std::int64_t fewest_batches = 4;
    constexpr std::int64_t enough_samples = 2048;
    const std::int64_t batch = ceil_div(epoch_samples_, epoch_steps_);
    const std::int64_t batches = std::max(fewest_batches, std::min(epoch_steps_ / 4, enough_samples / batch));
    if (again.layout.order == Order::random_access) again.shuffle = data_random().fork(~core.passes);
    core.reset(false);
    core.known_revision = ++core.layout.revision;
    again.start(0);
    while (again.samples() < batches * batch && again.next()) continue;
  }

 private:
  bool started_ = false;

  void rest() { tell(&Hooks::at_rest); }

  void tell(void (Hooks::*hook)(TrainingRun&)) {
    for (const auto& hooks : hooks_) {
      speaker_ = hooks->name;
      (*hooks.*hook)(*this);
    }
  }

  TENON_COLD void introduce() {
    note(describe(core));
#if defined(__GNUC__) && !defined(__OPTIMIZE__)
    note("Warning: this build is not optimised, and is many times slower than one with -O3.");
#endif
  }

  /// What keeps `fit` from shuffling data that has no shuffle of its own, if anything.
  [[nodiscard]] std::string_view obstacle() const {
    if (supply.layout.order == Order::fixed) return "it has no random access";
    if (supply.layout.order != Order::relied_on) return {};
    return "a take, shard, split, view or map with state relies on its order";
  }

  /// Once for a trainer, unless it changes.
  TENON_COLD void announce_order() {
    const std::string_view reason = !obstacle().empty() ? obstacle()
                                    : options.shuffle   ? "shuffle is false"
                                                        : "the checkpoint's run was not shuffled";
    std::string order = text("The data is read in the order given, since ", reason, '.');
    if (supply.shuffle) order = "The data is shuffled for each epoch, from the model's seed.";
    if (supply.layout.order == Order::shuffled) order = "The data is read in the order of its own shuffle.";
    if (std::exchange(core.announced_order, order) != order) note(order);
  }

  /// From the checkpoint that has come furthest.
  TENON_COLD void resume() {
    std::optional<Checkpoint> chosen;
    std::pair<std::int64_t, bool> furthest;
    for (const auto& hooks : hooks_) {
      std::optional<Checkpoint> offered = hooks->offer(*this);
      if (!offered) continue;
      std::int64_t steps = 0;
      bool unfinished = false;
      Keeper::restoring(*offered, "trainer")("steps", steps);
      Keeper::restoring(*offered, "run")("in_epoch", unfinished);
      if (chosen && std::pair{steps, !unfinished} <= furthest) continue;
      chosen = std::move(offered);
      furthest = {steps, !unfinished};
    }
    if (chosen) restore(*chosen);
  }

  TENON_COLD void run_epoch() {
    if (!in_epoch_) {
      in_epoch_ = true;
      trained_ = refreshed_ = false;
      epoch_steps_ = epoch_samples_ = 0;
      epoch_elements_ = 0;
      core.reset(true);
      tell(&Hooks::on_epoch_begin);
    }
    const auto limit = static_cast<std::size_t>(options.steps_per_epoch);
    progress_.emplace(options.log, text("Epoch ", epoch(), '/', options.epochs),
                      limit > 0 ? limit : supply.size_hint(), redraws);
    progress_->skip(done(), static_cast<std::size_t>(epoch_samples_));
    supply.start(epoch_samples_);
    train();

    Logs logged = core.logs(true);
    progress_->end_training();
    refresh_statistics();
    if (validate) {
      for (const auto& [name, value] : validate(*this).values)
        logged.values.emplace_back("val_" + name, value);
    }
    if (logs_value("learning_rate")) logged.values.emplace_back("learning_rate", learning_rate());
    progress_->finish(static_cast<std::size_t>(epoch_samples_), logged);
    progress_.reset();

    history_.epochs.push_back(std::move(logged));
    in_epoch_ = false;
    tell(&Hooks::on_epoch_end);
    rest();
  }

  /// A run from a checkpoint of version 1, whose count of samples is infinite, goes on as it began.
  TENON_COLD void refresh_statistics() try {
    core.notice_changed_weights();
    const bool possible = refresh && supply.layout.rereadable && epoch_samples_ > 0;
    if (!refreshed_ && possible && core.layout.inventory.wants_refreshing &&
        std::isfinite(core.read().trained_samples))
      refresh(*this);
    refreshed_ = true;
  } catch (...) {
    tell(&Hooks::on_failed_validation);
    throw;
  }

  void train() {
    const std::int64_t limit = options.steps_per_epoch;
    while (!trained_ && !stopping()) {
      const std::int64_t before = steps();
      const bool more = supply.next();
      epoch_elements_ += supply.advanced;
      epoch_steps_ += steps() - before;
      trained_ = limit > 0 ? epoch_steps_ >= limit : !more;
      if (steps() == before) continue;
      epoch_samples_ = supply.samples();
      supply.hold();
      tell(&Hooks::on_step_end);
      rest();
      if (progress_->due()) progress_->show(done(), static_cast<std::size_t>(epoch_samples_), logs());
    }
  }

  /// In the units of the progress bar.
  [[nodiscard]] std::size_t done() const {
    return options.steps_per_epoch > 0 ? static_cast<std::size_t>(epoch_steps_) : epoch_elements_;
  }
};

}  // namespace detail
}  // namespace tenon
