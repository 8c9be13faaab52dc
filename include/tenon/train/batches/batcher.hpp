#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tenon/train/batches/data_reader.hpp"
#include "tenon/train/batches/targets.hpp"
#include "tenon/train/step/training_step.hpp"

namespace tenon::detail {

/// Turns a data set's elements into steps. Samples are gathered until the batch is full; a batch is a step of
/// its own.
class Batcher {
 public:
  Batcher(TrainingStep& step, Task task) : step_{step}, spec_{step.spec}, task_{task} {}

  /// Starts counting samples from `seen`.
  void start(Index seen) { seen_ = seen, staged_ = counted_ = 0; }
  [[nodiscard]] Index seen() const { return seen_; }

  void add(const AnyElement& element, const DataReader& reader) {
    add(element, SampleName{[&](Index n) {
          std::string origin = element.origin(n);
          return origin.empty() ? reader.name(n, batched_, seen_ + n) : origin;
        }});
  }

  [[gnu::noinline]] void add(const AnyElement& element, const SampleName& name) {
    batched_ = false;
    const auto [samples, is_batch] = count_samples(element.input, spec_.input, name);
    batched_ = is_batch;
    if (samples == 0) fail("the batch after sample ", seen_, " is empty");
    check_targets(spec_, element.target, samples, name);
    if (element.weight != nullptr) check_weights(spec_, *element.weight, samples, name);

    if (is_batch) {
      flush();
      add_batch(element, samples, name);
    } else {
      stage(element, 0, 1, name);
      if (staged_ == spec_.capacity) flush();
    }
    seen_ += samples;
  }

  /// Makes a step of the samples gathered so far, if there are any.
  void flush() {
    if (staged_ > 0) send({0, staged_, counted_}, {staged_});
  }

  /// Takes part, with no samples, in whatever step the other ranks take.
  void stand_by() {
    slot_ = step_.open();
    send({}, {});
  }

 private:
  TENON_COLD void add_batch(const AnyElement& element, Index samples, const SampleName& name) {
    const bool accumulates = task_ == Task::train && samples > spec_.capacity;
    if (accumulates && !spec_.accumulates) {
      fail(name(0), ": a batch of ", samples, " samples is larger than the Trainer's Batch<", spec_.capacity,
           ">. Raise that, or add Accumulate{} to make one step of it.");
    }
    // Every micro-batch's gradient is divided by the whole step's count, so that must be known first.
    const Index counted = accumulates ? count_targets(element.target, samples) : 0;
    for (Index done = 0; done < samples; done += spec_.capacity) {
      stage(element, done, std::min(spec_.capacity, samples - done), name);
      if (accumulates) {
        send({done, samples, counted}, {staged_, done == 0, done + staged_ == samples});
      } else {
        flush();
      }
    }
  }

  [[nodiscard]] TENON_COLD Index count_targets(const ArrayReader& targets, Index samples) const {
    Index counted = samples * spec_.rows.size;
    if (step_.ignored_label)
      each_value(targets, 0, counted,
                 [&](Index /*i*/, double label) { counted -= Index{is_label(label, step_.ignored_label)}; });
    return counted;
  }

  [[gnu::noinline]] void stage(const AnyElement& element, Index first, Index samples,
                               const SampleName& name) {
    if (staged_ == 0) slot_ = step_.open();
    const ArenaLayout& layout = step_.layout;
    const auto room = [&](Region region, const SampleShape& shape) {
      return Scalars{region.in<std::byte>(slot_), 0, spec_.scalar_bytes}.slice(staged_ * shape.size,
                                                                               samples * shape.size);
    };
    stage_inputs(engine_, {element.input, spec_.input, first, name}, room(layout.inputs, spec_.input),
                 spec_.counts.vocabulary);

    const SampleRun targets{element.target, spec_.target, first, name};
    if (spec_.labels) {
      const std::span labels{layout.targets.in<std::int32_t>(slot_) + staged_ * spec_.target.size,
                             static_cast<std::size_t>(samples * spec_.target.size)};
      counted_ += stage_labels(targets, labels, spec_.classes, step_.ignored_label);
    } else {
      stage_values(engine_, targets, room(layout.targets, spec_.target), "target");
      counted_ += samples * spec_.rows.size;
    }

    if (const ArrayReader* const given = element.weight; given != nullptr) {
      const Index rows_each = element.input.size / spec_.input.size * spec_.rows.size / given->size;
      stage_weights({*given, spec_.rows, first, name}, rows_each, room(layout.sample_weights, spec_.rows));
    } else if (spec_.weighs_samples) {
      const Scalars weights = room(layout.sample_weights, spec_.rows);
      for (Index row = 0; row < weights.size(); ++row) weights.set(row, 1);
    }
    staged_ += samples;
  }

  [[gnu::noinline]] void send(BatchHeader header, MicroBatch micro) {
    staged_ = counted_ = 0;
    if (!step_.group().agree(header, micro.first, task_ == Task::train)) return;
    *step_.layout.header.in<BatchHeader>(slot_) = header;
    step_.run(task_, micro);
  }

  TrainingStep& step_;
  const StepSpec& spec_;
  const EngineBase& engine_ = step_.engine();
  Task task_;
  std::byte* slot_ = nullptr;
  Index staged_ = 0;
  /// The staged targets that are not ignored.
  Index counted_ = 0;
  Index seen_ = 0;
  /// The latest element is a batch.
  bool batched_ = false;
};

}  // namespace tenon::detail
