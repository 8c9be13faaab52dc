#pragma once

#include "tenon/train/trainer_state.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/model/device_tensor.hpp"

namespace tenon::detail {

TENON_LAZY TENON_COLD std::vector<DeviceTensor> device_tensors(const TrainingStep& step, TensorSet which) {
  const WeightStore& store = *step.store;
  const auto copy = [&store, trainer = std::weak_ptr{step.lifetime}, revision = store.revision](
                        void* to, const void* from, std::size_t bytes) {
    if (trainer.expired() || store.revision != revision) {
      fail("this checkpoint still reads from its Trainer, which has since ",
           trainer.expired() ? "been destroyed" : "moved on",
           ". Write it at once, or keep `checkpoint().copy()`");
    }
    store.device->copy(to, from, bytes);
  };
  std::vector<DeviceTensor> all;
  const auto add = [&](std::size_t /*layer*/, const WeightEntry& entry) {
    all.push_back({entry.name(), store.dtype(), entry.shape, store.address(store.data(), entry), copy});
  };
  if (which == TensorSet::statistics) return store.inventory.each_statistic(add), all;
  const std::size_t slot_bytes = static_cast<std::size_t>(step.spec.counts.trainable) * store.scalar_bytes;
  for (const WeightEntry& entry : store.inventory.weights) {
    add(0, entry);
    for (int slot = 0; which == TensorSet::all && entry.declared.trainable && slot < step.spec.slots;
         ++slot) {
      all.push_back({text(Keeper::root, "slot_", slot, '/', entry.name()), store.dtype(), entry.shape,
                     store.address(step.in(step.layout.slots) + slot * slot_bytes, entry), copy, false});
    }
  }
  return all;
}

TENON_LAZY_ENTRY TENON_COLD Checkpoint tensors_of(const TrainingStep& step, TensorSet which) {
  Checkpoint tensors;
  for (const DeviceTensor& tensor : device_tensors(step, which)) tensors.arrays[tensor.name] = tensor.saved();
  return tensors;
}

TENON_LAZY_ENTRY TENON_COLD void set_tensors(TrainingStep& step, TensorSet which, const Checkpoint& from) {
  const std::vector<DeviceTensor> own = device_tensors(step, which);
  SavedArrays sources;
  for (const DeviceTensor& tensor : own) sources.emplace_back(tensor.name, from[tensor.name]);
  located(from.origin, [&] { replace(own, sources); });
  ++step.store->revision;
}

/// A line for each layer and each merge. Wrappers that change neither weights nor results are left out.
TENON_LAZY TENON_COLD std::string network_text(const Outline& part, const Inventory& inventory) {
  std::string lines;
  for (const Outline& child : part.children) lines += network_text(child, inventory);
  if (!part.children.empty() && !part.merges()) return lines;
  lines += text(part.name, " -> ", shape_text(part.output));
  for (const WeightEntry& entry : inventory.weights) {
    if (entry.layer == part.name) lines += text(", ", entry.declared.name, ' ', shape_text(entry.shape));
  }
  return lines + '\n';
}

TENON_LAZY struct TrainerNumbers {
  std::string network, optimizer, metrics;
  StepState state;
  std::uint64_t random_key, passes;
  std::vector<double> sums;
  std::vector<std::uint64_t> confusion;
  std::vector<std::uint8_t> learned_statistics;

  TENON_COLD void keep_in(const Keeper& keep) {
    keep("network", network);
    keep("optimizer", optimizer);
    keep("metrics", metrics);
    keep("steps", state.steps);
    keep("learning_rate", state.learning_rate);
    keep("random_key", random_key);
    keep("passes", passes);
    keep("last_loss", state.last_loss);
    keep("sums", sums);
    keep("samples", state.training.samples);
    keep("targets", state.training.targets);
    keep("confusion", confusion);
  }

  TENON_COLD void keep_statistics_in(const Keeper& keep) {
    keep("trained_samples", state.trained_samples);
    keep("learned_statistics", learned_statistics);
  }
};

TENON_LAZY TENON_COLD TrainerNumbers<> numbers_of(TrainingStep& step) {
  const StepState state = step.checked_state();
  std::string metrics;
  for (const std::string_view name : step.spec.names) metrics += text(name, '\n');
  const double* sums = &state.training.sums[0];
  std::vector<std::uint8_t> learned(step.spec.counts.mixes_samples ? step.store->inventory.layers.size() : 0);
  if (!learned.empty())
    step.store->device->copy(learned.data(), step.in(step.layout.learned_statistics), learned.size());
  return {network_text(step.store->inventory.outline, step.store->inventory),
          text(step.spec.optimizer, " with ", step.spec.slots, " slots\n"),
          metrics,
          state,
          std::bit_cast<std::uint64_t>(state.seed),
          step.passes,
          {sums, sums + step.spec.names.size()},
          step.confusion(true).counts,
          learned};
}

TENON_LAZY TENON_COLD void check_same(const Checkpoint& from, std::string_view what, std::string_view saved,
                                      std::string_view own) {
  if (saved == own) return;
  std::size_t start = 0;
  for (std::size_t i = 0; i < saved.size() && i < own.size() && saved[i] == own[i]; ++i) {
    if (own[i] == '\n') start = i + 1;
  }
  const auto line = [&](std::string_view all) {
    return start < all.size() ? text('"', all.substr(start, all.find('\n', start) - start), '"') : "no more";
  };
  fail(from.origin, ": it belongs to a different ", what, ". It has ", line(saved),
       " where this program has ", line(own));
}

TENON_LAZY_ENTRY TENON_COLD Checkpoint save_trainer(TrainingStep& step) {
  step.notice_changed_weights();
  TrainerNumbers<> numbers = numbers_of(step);
  if (step.partial) fail("step ", step.steps, " was applied only in part, so it cannot be checkpointed");
  Checkpoint saved = tensors_of(step, TensorSet::all);
  numbers.keep_in(Keeper::saving(saved, "trainer"));
  numbers.keep_statistics_in(Keeper::saving(saved, "trainer"));
  return saved;
}

TENON_LAZY_ENTRY TENON_COLD void restore_trainer(TrainingStep& step, const Checkpoint& from) {
  const TrainerNumbers<> own = numbers_of(step);
  TrainerNumbers<> saved = own;
  saved.keep_in(Keeper::restoring(from, "trainer"));
  // Version 1 had Keras's momentum from the start, which is where a long run ends up.
  saved.state.trained_samples = INFINITY;
  saved.keep_statistics_in(Keeper::restoring(from, "trainer", false));
  check_same(from, "network", saved.network, own.network);
  check_same(from, "optimizer", saved.optimizer, own.optimizer);
  check_same(from, "set of metrics", saved.metrics, own.metrics);
  if (saved.sums.size() != own.sums.size() || saved.confusion.size() != own.confusion.size() ||
      saved.learned_statistics.size() > step.store->inventory.layers.size() ||
      !(saved.state.trained_samples >= 0) || saved.state.steps < 0 || !(saved.state.learning_rate >= 0)) {
    fail(from.origin, ": its step count, learning rate or running totals are not valid");
  }
  set_tensors(step, TensorSet::all, from);
  std::ranges::copy(saved.sums, &saved.state.training.sums[0]);
  saved.state.seed = std::bit_cast<Random>(saved.random_key);
  step.write(saved.state);
  step.set_confusion(true, {step.classes_tallied(), saved.confusion});
  // Which layers are frozen may have changed, and with it whether there are any flags.
  saved.learned_statistics.resize(own.learned_statistics.size(), 1);
  if (!own.learned_statistics.empty())
    step.store->device->copy(step.in(step.layout.learned_statistics), saved.learned_statistics.data(),
                             saved.learned_statistics.size());
  step.known_revision = step.store->revision;
  step.steps = saved.state.steps;
  step.passes = saved.passes;
  step.partial = false;
}

}  // namespace tenon::detail
