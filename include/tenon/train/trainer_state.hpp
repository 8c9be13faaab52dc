#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/checkpoint.hpp"
#include "tenon/core/context.hpp"
#include "tenon/model/device_tensor.hpp"
#include "tenon/train/trainer_core.hpp"

// What a trainer puts in a checkpoint: weights, optimizer slots, and the numbers that the device keeps.

namespace tenon::detail {

/// A line for each layer and each merge. Wrappers that change neither weights nor results are left out.
TENON_COLD inline std::string network_text(const Outline& part, const Inventory& inventory) {
  std::string lines;
  for (const Outline& child : part.children) lines += network_text(child, inventory);
  if (!part.children.empty() && !part.merges()) return lines;
  lines += text(part.name, " -> ", shape_text(part.output));
  for (const WeightEntry& entry : inventory.weights) {
    if (entry.layer == part.name) lines += text(", ", entry.declared.name, ' ', shape_text(entry.shape));
  }
  return lines + '\n';
}

/// Moves a trainer's state to and from checkpoints.
class TrainerState {
 public:
  explicit TrainerState(TrainerCore& core) : core_{core}, layout_{core.layout} {}

  /// The weights alone, still on the device.
  [[nodiscard]] Checkpoint weights() const { return read(Part::weights); }
  void set_weights(const Checkpoint& from) const { write(Part::weights, from); }
  /// Those that layers update by themselves.
  [[nodiscard]] Checkpoint statistics() const { return read(Part::statistics); }
  void set_statistics(const Checkpoint& from) const { write(Part::statistics, from); }
  /// The weights and the optimizer's state.
  [[nodiscard]] Checkpoint tensors() const { return read(Part::all); }

  [[nodiscard]] TENON_COLD Checkpoint save() const {
    core_.notice_changed_weights();
    Numbers numbers = current();
    if (core_.partial) fail("step ", core_.steps, " was applied only in part, so it cannot be checkpointed");
    Checkpoint saved = tensors();
    numbers.keep_in(Keeper::saving(saved, "trainer"));
    numbers.keep_statistics_in(Keeper::saving(saved, "trainer"));
    return saved;
  }

  /// Checks everything before it changes anything.
  TENON_COLD void restore(const Checkpoint& from) const {
    const Numbers own = current();
    Numbers saved = own;
    saved.keep_in(Keeper::restoring(from, "trainer"));
    // Version 1 had Keras's momentum from the start, which is where a long run ends up.
    saved.state.trained_samples = INFINITY;
    saved.keep_statistics_in(Keeper::restoring(from, "trainer", false));
    check_same(from, "network", saved.network, own.network);
    check_same(from, "optimizer", saved.optimizer, own.optimizer);
    check_same(from, "set of metrics", saved.metrics, own.metrics);
    if (saved.sums.size() != own.sums.size() || saved.confusion.size() != own.confusion.size() ||
        saved.learned_statistics.size() > layout_.inventory.layers.size() ||
        !(saved.state.trained_samples >= 0) || saved.state.steps < 0 || !(saved.state.learning_rate >= 0)) {
      fail(from.origin, ": its step count, learning rate or running totals are not valid");
    }
    write(Part::all, from);
    std::ranges::copy(saved.sums, &saved.state.training.sums[0]);
    saved.state.seed = std::bit_cast<Random>(saved.random_key);
    core_.write(saved.state);
    core_.set_confusion(true, {layout_.classes, saved.confusion});
    // Which layers are frozen may have changed, and with it whether there are any flags.
    saved.learned_statistics.resize(own.learned_statistics.size(), 1);
    if (!own.learned_statistics.empty())
      core_.copy(layout_.learned_statistics, saved.learned_statistics.data(),
                 saved.learned_statistics.size());
    core_.known_revision = layout_.revision;
    core_.steps = saved.state.steps;
    core_.passes = saved.passes;
    core_.partial = false;
  }

 private:
  enum class Part : std::uint8_t { statistics, weights, all };

  struct Numbers {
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

  [[nodiscard]] TENON_COLD Numbers current() const {
    const StepState state = core_.checked_state();
    std::string metrics;
    for (const std::string& name : layout_.names) metrics += name + '\n';
    const double* sums = &state.training.sums[0];
    std::vector<std::uint8_t> learned(layout_.learned_statistics != nullptr ? layout_.inventory.layers.size()
                                                                            : 0);
    if (!learned.empty()) core_.copy(learned.data(), layout_.learned_statistics, learned.size());
    return {network_text(layout_.inventory.outline, layout_.inventory),
            text(layout_.optimizer, " with ", layout_.slot_count, " slots\n"),
            metrics,
            state,
            std::bit_cast<std::uint64_t>(state.seed),
            core_.passes,
            {sums, sums + layout_.names.size()},
            core_.confusion(true).counts,
            learned};
  }

  TENON_COLD static void check_same(const Checkpoint& from, std::string_view what, std::string_view saved,
                                    std::string_view own) {
    if (saved == own) return;
    std::size_t start = 0;
    for (std::size_t i = 0; i < saved.size() && i < own.size() && saved[i] == own[i]; ++i) {
      if (own[i] == '\n') start = i + 1;
    }
    const auto line = [&](std::string_view all) {
      return start < all.size() ? text('"', all.substr(start, all.find('\n', start) - start), '"')
                                : "no more";
    };
    fail(from.origin, ": it belongs to a different ", what, ". It has ", line(saved),
         " where this program has ", line(own));
  }

  [[nodiscard]] TENON_COLD std::vector<DeviceTensor> device_tensors(Part part) const {
    const auto copy = [weak = core_.weak_from_this(), revision = layout_.revision](void* to, const void* from,
                                                                                   std::size_t bytes) {
      const auto core = weak.lock();
      if (!core || core->layout.revision != revision) {
        fail("this checkpoint still reads from its Trainer, which has since ",
             core ? "moved on" : "been destroyed", ". Write it at once, or keep `checkpoint().copy()`");
      }
      core->copy(to, from, bytes);
    };
    const DType dtype{'f', layout_.scalar_bytes};
    std::vector<DeviceTensor> all;
    const auto add = [&](std::size_t /*layer*/, const WeightEntry& entry) {
      all.push_back({entry.name(), dtype, entry.shape, core_.address(layout_.weights, entry), copy});
    };
    if (part == Part::statistics) return layout_.inventory.each_statistic(add), all;
    for (const WeightEntry& entry : layout_.inventory.weights) {
      add(0, entry);
      for (int slot = 0; part == Part::all && entry.declared.trainable && slot < layout_.slot_count; ++slot) {
        std::byte* buffer = layout_.slots + slot * layout_.trainable * layout_.scalar_bytes;
        all.push_back({text(Keeper::root, "slot_", slot, '/', entry.name()), dtype, entry.shape,
                       core_.address(buffer, entry), copy, false});
      }
    }
    return all;
  }

  [[nodiscard]] TENON_COLD Checkpoint read(Part part) const {
    const SavedArrays arrays = saved(device_tensors(part));
    return {.arrays = {arrays.begin(), arrays.end()}};
  }

  TENON_COLD void write(Part part, const Checkpoint& from) const {
    const std::vector<DeviceTensor> own = device_tensors(part);
    SavedArrays sources;
    for (const DeviceTensor& tensor : own) sources.emplace_back(tensor.name, from[tensor.name]);
    located(from.origin, [&] { replace(own, sources); });
    ++layout_.revision;
  }

  TrainerCore& core_;
  const RunLayout& layout_;
};

}  // namespace tenon::detail
