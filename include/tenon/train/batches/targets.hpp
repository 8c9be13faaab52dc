#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "tenon/train/step/spec.hpp"

// Checking and staging what a Trainer is given besides its inputs.

namespace tenon::detail {

TENON_COLD inline const char* advice_on_targets(const StepSpec& spec, const ArrayReader& target,
                                                Index samples) {
  if (spec.labels && holds(target, spec.output, samples))
    return ". For one-hot targets, use CrossEntropy<OneHot>";
  if (spec.rows.size > 1 && (target.size == samples || target.size == samples * spec.output.channels))
    return ". For one target for each sample, add Flatten{} or a global pooling layer before the first Dense";
  return "";
}

inline void check_targets(const StepSpec& spec, const ArrayReader& target, Index samples,
                          const SampleName& name) {
  if (holds(target, spec.target, samples)) return;
  fail(name(0), ": the network's output has shape ", shape_text(spec.output.extents), ", so ", samples,
       samples == 1 ? " sample needs " : " samples need ", spec.labels ? "labels" : "targets", " of shape ",
       shape_text(spec.target.extents), " each, but found ", found_text(target),
       advice_on_targets(spec, target, samples));
}

/// Calls `visit(i, value)` for `count` values from `first` on. A double holds every valid label exactly, and
/// keeps every invalid one invalid.
void each_value(const ArrayReader& array, Index first, Index count, const auto& visit) {
  std::array<double, 256> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init): most calls use only one.
  for (Index done = 0; done < count; done += std::ssize(chunk)) {
    const Index size = std::min(std::ssize(chunk), count - done);
    static_cast<void>(array.read(first + done, {chunk.data(), size, sizeof(double)}));
    for (Index i = 0; i < size; ++i) visit(done + i, chunk[i]);
  }
}

inline bool is_label(double value, std::optional<std::int64_t> label) {
  return label && value == static_cast<double>(*label);
}

[[noreturn]] TENON_COLD inline void refuse_label(const SampleRun& from, Index i, double label, int classes) {
  const bool whole = std::abs(label) < 0x1p63 && label == std::floor(label);
  fail(from.name(from.first + i / from.shape.size),
       from.shape.extents.empty() ? "" : text(", pixel ", index_text(from.shape, i % from.shape.size)),
       ": label ", whole ? text(static_cast<std::int64_t>(label)) : text(label), " is not one of the ",
       classes, " classes, 0 to ", classes - 1);
}

/// An ignored label becomes -1. Returns how many are not ignored.
inline Index stage_labels(const SampleRun& from, std::span<std::int32_t> out, int classes,
                          std::optional<std::int64_t> ignored) {
  Index counted = 0;
  each_value(from.array, from.first * from.shape.size, std::ssize(out), [&](Index i, double label) {
    if (is_label(label, ignored)) {
      out[i] = -1;
    } else if (label >= 0 && label < classes && label == static_cast<std::int32_t>(label)) {
      out[i] = static_cast<std::int32_t>(label);
      ++counted;
    } else {
      refuse_label(from, i, label, classes);
    }
  });
  return counted;
}

/// There is a weight for each sample, or for each row of its output.
TENON_COLD inline void check_weights(const StepSpec& spec, const ArrayReader& weights, Index samples,
                                     SampleName name) {
  if (weights.size == samples || holds(weights, spec.rows, samples)) return;
  fail(name(0), ": expected one weight for each of ", samples, " samples, or weights of shape ",
       shape_text(spec.rows.extents), " for each, but found ", found_text(weights));
}

/// Fills `out` with one weight for each row. `from` has one for this many rows.
[[gnu::noinline]] inline void stage_weights(const SampleRun& from, Index rows_each, Scalars out) {
  const Index per_sample = from.shape.size / rows_each;
  each_value(from.array, from.first * per_sample, out.size() / rows_each, [&](Index i, double weight) {
    for (Index row = 0; row < rows_each; ++row) out.set(i * rows_each + row, weight);
    if (const double kept = out[i * rows_each]; !(kept >= 0 && std::isfinite(kept)))
      fail(from.name(from.first + i / per_sample), ": a sample weight must not be ", kept);
  });
}

}  // namespace tenon::detail
