#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "tenon/train/run_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon::detail {

/// One pass, with a call of `between` after each element.
TENON_COLD inline Logs read_through(TrainingStep& step, BatchSource& source,
                                    FunctionRef<void()> between = {}) {
  step.reset(false);
  while (source.next()) {
    if (between) between();
  }
  return step.logs(false);
}

/// The loop of `Trainer::fit`.
class Fit {
 public:
  TENON_COLD Fit(TrainingStep& step, DataRef training, DataRef validation, const FitOptions& options)
      : step_{step},
        training_{training},
        validation_{validation},
        opened_{training.open(step, Task::train, step.passes)},
        source_{*opened_},
        run_{step, source_, options} {
    if (options.epochs < 0 || options.steps_per_epoch < 0)
      fail("epochs and steps_per_epoch must not be negative");
    if (options.shuffle.value_or(false) && !obstacle().empty())
      fail("fit cannot shuffle this data: ", obstacle(), ". Give its pipeline a shuffle of its own");
    for (const std::string_view name : step.spec.names) {
      if (validation) run_.names.push_back(text("val_", name));
    }
    run_.starting_rate = public_.learning_rate();
  }

  void add(const AnyCallback& callback) { add(step_.group().hooks_of(callback, public_)); }

  TENON_COLD History run(bool optimised) {
    add(step_.group().consensus());
    if (step_.passes == 0) {
      run_.note(step_.describe());
      if (!optimised)
        run_.note("Warning: this build is not optimised, and is many times slower than one with -O3.");
    }
    run_.set_shuffle(run_.options.shuffle.value_or(source_.layout.order == Order::random_access));
    tell(&Hooks::on_start);
    if (const auto from = std::move(run_.offered)) run_.resume(run_, *from);
    announce_order();
    if (validation_ && !run_.finished()) validate();
    started_ = true;
    tell(&Hooks::on_train_begin);
    rest();
    while (!run_.finished()) run_epoch();
    tell(&Hooks::on_train_end);
    return std::move(run_.history);
  }

 private:
  TENON_COLD void add(std::unique_ptr<Hooks> added) {
    if (!added) return;
    const std::string kind = added->name;
    for (int earlier = 0; const auto& hooks : run_.hooks) {
      if (hooks->name == added->name) added->name = text(kind, '_', ++earlier);
    }
    run_.hooks.push_back(std::move(added));
  }

  TENON_COLD void tell(void (Hooks::*hook)(TrainingRun&)) {
    for (const auto& hooks : run_.hooks) {
      run_.speaker = hooks->name;
      (*hooks.*hook)(public_);
    }
  }
  void rest() { tell(&Hooks::at_rest); }

  /// mpirun gives its ranks a terminal even when its own output is a file.
  [[nodiscard]] bool redraws() const { return is_terminal(run_.options.log) && step_.group().size() == 1; }

  /// What keeps `fit` from shuffling data that has no shuffle of its own, if anything.
  [[nodiscard]] std::string_view obstacle() const {
    if (source_.layout.order == Order::fixed) return "it has no random access";
    if (source_.layout.order != Order::relied_on) return {};
    return "a take, shard, split, view or map with state relies on its order";
  }

  /// Once for a trainer, unless it changes.
  TENON_COLD void announce_order() {
    const std::string_view reason = !obstacle().empty()    ? obstacle()
                                    : run_.options.shuffle ? "shuffle is false"
                                                           : "the checkpoint's run was not shuffled";
    std::string order = text("The data is read in the order given, since ", reason, '.');
    if (source_.shuffle) order = "The data is shuffled for each epoch, from the model's seed.";
    if (source_.layout.order == Order::shuffled) order = "The data is read in the order of its own shuffle.";
    if (std::exchange(step_.announced_order, order) != order) run_.note(order);
  }

  TENON_COLD void run_epoch() {
    if (!run_.in_epoch) {
      run_.in_epoch = true;
      run_.trained = run_.refreshed = false;
      run_.epoch_steps = run_.epoch_samples = 0;
      run_.epoch_elements = 0;
      step_.reset(true);
      tell(&Hooks::on_epoch_begin);
    }
    const auto limit = static_cast<std::size_t>(run_.options.steps_per_epoch);
    run_.progress.emplace(run_.options.log, text("Epoch ", run_.epoch(), '/', run_.options.epochs),
                          limit > 0 ? limit : source_.size_hint(), redraws());
    run_.progress->skip(done(), static_cast<std::size_t>(run_.epoch_samples));
    source_.start(run_.epoch_samples);
    train();

    Logs logged = step_.logs(true);
    run_.progress->end_training();
    refresh_statistics();
    if (validation_) {
      for (const auto& [name, value] : validate().values)
        logged.values.emplace_back(text("val_", name), value);
    }
    if (run_.logs_value("learning_rate"))
      logged.values.emplace_back(text("learning_rate"), public_.learning_rate());
    run_.progress->finish(static_cast<std::size_t>(run_.epoch_samples), logged);
    run_.progress.reset();

    run_.history.epochs.push_back(std::move(logged));
    run_.in_epoch = false;
    tell(&Hooks::on_epoch_end);
    rest();
  }

  TENON_COLD void train() {
    const std::int64_t limit = run_.options.steps_per_epoch;
    while (!run_.trained && !run_.stopping()) {
      const std::int64_t before = step_.steps;
      const bool more = source_.next();
      run_.epoch_elements += source_.advanced;
      run_.epoch_steps += step_.steps - before;
      run_.trained = limit > 0 ? run_.epoch_steps >= limit : !more;
      if (step_.steps == before) continue;
      run_.epoch_samples = source_.samples();
      source_.hold();
      tell(&Hooks::on_step_end);
      rest();
      if (run_.progress->due())
        run_.progress->show(done(), static_cast<std::size_t>(run_.epoch_samples), step_.logs(true));
    }
  }

  /// In the units of the progress bar.
  [[nodiscard]] std::size_t done() const {
    return run_.options.steps_per_epoch > 0 ? static_cast<std::size_t>(run_.epoch_steps)
                                            : run_.epoch_elements;
  }

  /// Before training it takes only one element, so that a wrong shape does not cost an epoch.
  TENON_COLD Logs validate() try {
    std::uint64_t passes = 0;
    const auto held_out = validation_.open(step_, Task::evaluate, passes);
    if (started_) return read_through(step_, *held_out, [this] { rest(); });
    // A stream that this run reads only once may have no element to spare.
    if (run_.options.epochs > 1 || held_out->size_hint() > 0) held_out->next();
    return {};
  } catch (const std::exception& error) {
    if (started_) tell(&Hooks::on_failed_validation);
    // Other kinds of exception keep their type.
    if (typeid(error) == typeid(Error)) fail("in validation: ", error.what());
    throw;
  }

  /// A run from a checkpoint of version 1, whose count of samples is infinite, goes on as it began.
  TENON_COLD void refresh_statistics() try {
    step_.notice_changed_weights();
    const bool possible =
        step_.spec.counts.mixes_samples && source_.layout.rereadable && run_.epoch_samples > 0;
    if (!run_.refreshed && possible && step_.store->inventory.wants_refreshing &&
        std::isfinite(step_.read().trained_samples))
      measure_statistics();
    run_.refreshed = true;
  } catch (...) {
    tell(&Hooks::on_failed_validation);
    throw;
  }

  /// A moving average always lags, so the statistics are measured with the weights as they now are. A quarter
  /// of the epoch's batches, forward only, adds at most a twelfth to its time.
  TENON_COLD void measure_statistics() {
    constexpr std::int64_t fewest_batches = 4;
    constexpr std::int64_t enough_samples = 2048;
    const std::int64_t batch = ceil_div(run_.epoch_samples, run_.epoch_steps);
    const std::int64_t batches =
        std::max(fewest_batches, std::min(run_.epoch_steps / 4, enough_samples / batch));
    std::uint64_t passes = step_.passes;
    const auto again = training_.open(step_, Task::refresh, passes);
    if (again->layout.order == Order::random_access) again->shuffle = run_.data_random().fork(~step_.passes);
    step_.reset(false);
    step_.known_revision = ++step_.store->revision;
    while (again->samples() < batches * batch && again->next()) continue;
  }

  TrainingStep& step_;
  DataRef training_;
  DataRef validation_;
  std::unique_ptr<BatchSource> opened_;
  BatchSource& source_;
  RunState run_;
  TrainingRun public_{run_};
  bool started_ = false;
};

}  // namespace tenon::detail
