#pragma once

#include "tenon/train/step/training_step.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/train/step/non_finite_finder.hpp"
#include "tenon/train/step/summary.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED void check_learning_rate(double rate) {
  if (!(rate >= 0 && std::isfinite(rate))) fail("the learning rate must not be ", rate);
}

TENON_COLD inline Buffer allocate_arena(const StepSpec& spec, const ArenaLayout& layout,
                                        const WeightStore& store) {
  const std::size_t bytes = layout.end() + store.device->workspace_bytes();
  if (spec.weight_bytes() + bytes > spec.budget_bytes) {
    fail("the MemoryBudget allows for ", spec.budget_threads, " threads, and is too small on ",
         store.device->describe(), ". Use fewer threads, or write MemoryBudget<bytes, threads>.");
  }
  return allocate_for("Training", *store.device, bytes, store.inventory, costs_of(spec, layout));
}

TENON_COLD TENON_COMPILED TrainingStep::TrainingStep(const StepSpec& planned, const ArenaLayout& places,
                                                     const std::shared_ptr<WeightStore>& weights,
                                                     double learning_rate)
    : spec{planned},
      layout{places},
      store{weights},
      lifetime{std::make_shared<const std::string>()},
      arena_{allocate_arena(spec, layout, *store)} {
  StepState initial;
  initial.learning_rate = learning_rate;
  initial.seed = Random{store->seed}.fork(1);
  write(initial);
}

TENON_COMPILED TrainingStep::~TrainingStep() = default;

TENON_COMPILED std::byte* TrainingStep::open() {
  check_model();
  return open_slot();
}

TENON_COMPILED void TrainingStep::run(Task task, MicroBatch micro) {
  const bool training = task == Task::train;
  if (training && micro.first) notice_changed_weights();
  if (training) latest_count_ = micro.count;
  const int slot = send(micro.count);
  std::byte* const batch = slot_at(slot);
  const auto calls = [&] {
    if (training) return train(micro, batch);
    if (task == Task::evaluate) return evaluate(*this, micro.count, batch);
    measure(task == Task::refresh ? Measuring::to_refresh : Measuring::to_recalibrate, micro.count, batch);
  };

  // An observer waits for the device between layers, which no recording can do. It sees only training.
  if (Observer*& observer = engine().observer; observer != nullptr && training) {
    calls();
  } else {
    Observer* const resting = std::exchange(observer, nullptr);
    const Index key =
        (((micro.count * spec.inbox_slots + slot) * 4 + static_cast<Index>(task)) * 2 + Index{micro.first}) *
            2 +
        Index{micro.last};
    replay({group().job_key(static_cast<std::uint64_t>(key)), training ? steps + 1 : 0}, calls);
    observer = resting;
  }
  if (!training || !micro.last) return;

  // How often the host waits for an asynchronous device to see whether all is well. No weight changes after
  // a failure, however late it is seen.
  constexpr std::int64_t steps_between_checks = 128;
  partial = false;
  known_revision = ++store->revision;
  if (++steps % steps_between_checks == 0 || !spec.asynchronous) checked_state();
}

[[gnu::noinline]] TENON_COMPILED StepState TrainingStep::read() const {
  StepState state;
  store->device->copy(&state, in(layout.state), sizeof state);
  return state;
}

TENON_COLD TENON_COMPILED void TrainingStep::write(const StepState& state) const {
  store->device->copy(in(layout.state), &state, sizeof state);
}

[[gnu::noinline]] TENON_COMPILED StepState TrainingStep::checked_state() {
  const StepState state = read();
  if (state.failure != StepState::healthy) report(state);
  return state;
}

TENON_COLD TENON_COMPILED void TrainingStep::set_learning_rate(double rate) {
  check_learning_rate(rate);
  StepState state = checked_state();
  state.learning_rate = new_rate = rate;
  write(state);
}

TENON_COLD TENON_COMPILED Logs TrainingStep::logs(bool training) {
  const StepState state = checked_state();
  const Totals& totals = training ? state.training : state.evaluation;
  Logs result{{}, confusion(training)};
  for (int i = 0; const std::string_view name : spec.names) {
    result.values.emplace_back(text(name),
                               totals.sums[i] / std::max(i == 0 ? totals.samples : totals.targets, 1.0));
    ++i;
  }
  score_confusion(result);
  return result;
}

TENON_COLD TENON_COMPILED void TrainingStep::reset(bool training) {
  StepState state = checked_state();
  (training ? state.training : state.evaluation) = {};
  write(state);
  set_confusion(training, {classes_tallied()});
}

TENON_COLD TENON_COMPILED ConfusionMatrix TrainingStep::confusion(bool training) const {
  ConfusionMatrix matrix{classes_tallied()};
  if (spec.tallies)
    store->device->copy(matrix.counts.data(), confusion_counts(training),
                        matrix.counts.size() * sizeof(std::uint64_t));
  return matrix;
}

TENON_COLD TENON_COMPILED void TrainingStep::set_confusion(bool training,
                                                           const ConfusionMatrix& matrix) const {
  if (spec.tallies)
    store->device->copy(confusion_counts(training), matrix.counts.data(),
                        matrix.counts.size() * sizeof(std::uint64_t));
}

TENON_COMPILED void TrainingStep::notice_changed_weights() {
  if (std::exchange(known_revision, store->revision) != store->revision && spec.counts.mixes_samples)
    judge_statistics();
}

TENON_COMPILED void TrainingStep::check_model() const {
  if (store->abandoned)
    fail(
        "this Trainer's Model has since been replaced or destroyed, so nobody holds the weights that it "
        "trains. Make a new Trainer");
}

TENON_COMPILED Exclusive TrainingStep::exclusive() {
  return {caller_, "Trainer", "It already uses all the threads of its backend"};
}

TENON_COLD TENON_COMPILED std::string TrainingStep::describe() const {
  return text("Tenon on ", store->device->describe(), "; ", bytes_text(spec.weight_bytes() + arena_bytes()),
              " planned");
}

TENON_LAZY_ENTRY TENON_COLD std::string TrainingStep::summary() const {
  return text(layer_table(store->inventory, costs_of(spec, layout)),
              memory_text(spec, layout, arena_bytes()));
}

/// Tells each layer whether its moving statistics were learned elsewhere, and so deserve trust, or still hold
/// the constants that they were made with. It follows any change to the weights that the steps did not make.
TENON_COLD TENON_COMPILED void TrainingStep::judge_statistics() {
  std::array<double, 128> on_stack{};
  const Scalars window{on_stack.data(), std::ssize(on_stack), spec.scalar_bytes};
  std::size_t current = SIZE_MAX;
  std::uint8_t learned = 0;
  bool all_untouched = true;
  store->inventory.each_statistic([&](std::size_t layer, const WeightEntry& entry) {
    if (std::exchange(current, layer) != layer) learned = 0;
    const auto untouched = [&](Index /*i*/, double value) {
      return value == entry.declared.initializer.centre;
    };
    if (!store->all_of(store->address(store->data(), entry), entry.declared.size(), window, untouched))
      learned = 1, all_untouched = false;
    store->device->copy(in(layout.learned_statistics) + layer, &learned, 1);
  });
  if (!all_untouched) return;
  StepState state = read();
  state.trained_samples = 0;
  write(state);
}

/// Runs the batch that failed once more, halted, to find the layer to blame. The state is then healthy again.
TENON_COLD TENON_COMPILED void TrainingStep::report(const StepState& failed) {
  const bool in_loss = failed.failure == StepState::loss_failed;
  const std::int64_t step = failed.steps + (in_loss ? 1 : 0);
  steps = failed.steps;
  partial = !in_loss;

  StepState state = failed;
  state.halted = true;
  state.random = state.seed.fork(static_cast<std::uint64_t>(step - 1));
  write(state);
  NonFiniteFinder finder{*store};
  engine().observer = &finder;
  // It neither begins nor ends a step, so it counts for nothing.
  train({layout.keeps_failed_batch ? failed.failed_samples : latest_count_, false, false},
        in(layout.keeps_failed_batch ? layout.failed_batch : layout.inbox));
  engine().observer = nullptr;
  state.failure = StepState::healthy;
  state.failed_samples = 0;
  write(state);
  throw in_loss ? finder.blame_loss(step, failed.last_loss)
                : finder.blame_gradient(step, failed.failure, layout.eager ? nullptr : in(layout.gradients));
}

}  // namespace tenon::detail
