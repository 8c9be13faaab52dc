#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "tenon/core/run/step_state.hpp"
#include "tenon/model/arena.hpp"
#include "tenon/model/staging.hpp"

namespace tenon::detail {

/// What a Trainer's types come to, as plain values.
struct StepSpec {
  /// `rows` is the output without its last axis.
  SampleShape input, output, rows, target;
  LayerCounts counts;
  std::size_t scalar_bytes;
  /// The Batch.
  Index capacity;

  /// The loss, then the metrics.
  std::span<const std::string_view> names;
  bool labels;
  int classes;
  bool weighs_samples, pools_batch;
  /// A metric needs a confusion matrix, or the output of a last layer that the loss has replaced.
  bool tallies, needs_probabilities;

  std::string_view optimizer;
  int slots;
  /// Each layer is updated as soon as its gradient is ready, unless batches are sliced.
  bool eager;
  bool accumulates, parallel;
  std::size_t budget_bytes;
  int budget_threads;

  int inbox_slots;
  bool asynchronous, stages_results;

  [[nodiscard]] constexpr Index confusion_size() const { return tallies ? Index{classes} * classes : 0; }
  [[nodiscard]] constexpr std::size_t weight_bytes() const {
    return static_cast<std::size_t>(counts.trainable + counts.fixed) * scalar_bytes;
  }
};

/// Each byte of a run's arena. The backend's workspace follows.
struct ArenaLayout {
  /// The samples that go through the network at once. Under a budget, that may be less than a batch.
  Index slice;
  bool recomputes;
  bool eager, sums_gradients;
  /// By the time that a failure is seen, its batch may have left the inbox.
  bool keeps_failed_batch;

  /// Within one slot of the inbox. The inputs come last, so that a short batch is a prefix.
  Region header, targets, sample_weights, inputs;

  Region inbox, failed_batch, state, norm;
  /// A flag for each layer: whether its moving statistics came from earlier training.
  Region learned_statistics;
  /// A matrix for training, and one for evaluation.
  Region confusion;
  /// Each slot, and the gradients, are laid out like the trainable weights.
  Region slots, gradients;
  Region old_statistics, staging;
  Region output, output_gradient, probabilities, activations;

  [[nodiscard]] constexpr std::size_t slot_bytes() const { return inputs.end(); }
  [[nodiscard]] constexpr std::size_t end() const { return activations.end(); }
};

constexpr ArenaLayout lay_out(const StepSpec& spec, Index slice, Index activations, bool recomputes) {
  const std::size_t scalar = spec.scalar_bytes;
  const LayerCounts& counts = spec.counts;
  ArenaLayout a{};
  a.slice = slice;
  a.recomputes = recomputes;
  a.eager = spec.eager && slice == spec.capacity;
  a.sums_gradients = spec.accumulates || slice < spec.capacity;
  a.keeps_failed_batch = spec.asynchronous || spec.accumulates;

  a.header = Region{}.then(1, sizeof(BatchHeader));
  a.targets = a.header.then(spec.capacity * spec.target.size, spec.labels ? sizeof(std::int32_t) : scalar);
  a.sample_weights = a.targets.then(spec.weighs_samples ? spec.capacity * spec.rows.size : 0, scalar);
  a.inputs = a.sample_weights.then(spec.capacity * spec.input.size, scalar);

  a.inbox = Region{}.then(spec.inbox_slots, a.slot_bytes());
  a.failed_batch = a.inbox.then(a.keeps_failed_batch ? 1 : 0, a.slot_bytes());
  a.state = a.failed_batch.then(1, sizeof(StepState));
  a.norm = a.state.then(1, sizeof(Norm));
  a.learned_statistics = a.norm.then(counts.mixes_samples ? counts.layers : 0, sizeof(std::uint8_t));
  a.confusion = a.learned_statistics.then(2 * spec.confusion_size(), sizeof(std::uint64_t));
  a.slots = a.confusion.then(spec.slots * counts.trainable, scalar);
  a.gradients = a.slots.then(a.eager ? 0 : counts.trainable, scalar);
  a.old_statistics = a.gradients.then(spec.parallel ? counts.fixed : 0, scalar);
  const bool stages = spec.stages_results && (a.eager || a.sums_gradients);
  a.staging = a.old_statistics.then(stages ? counts.largest_trainable : 0, scalar);

  a.output = a.staging.then(slice * spec.output.size, scalar);
  a.output_gradient = a.output.then(slice * spec.output.size, scalar);
  a.probabilities = a.output_gradient.then(spec.needs_probabilities ? slice * spec.output.size : 0, scalar);
  a.activations = a.probabilities.then(activations, scalar);
  return a;
}

constexpr LayerCosts costs_of(const StepSpec& spec, const ArenaLayout& layout) {
  return {spec.scalar_bytes, 1 + spec.slots + (layout.eager ? 0 : 1), layout.slice};
}

}  // namespace tenon::detail
