#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "tenon/core/error.hpp"
#include "tenon/core/math.hpp"
#include "tenon/core/options.hpp"
#include "tenon/optimizers/optimizers.hpp"

// Options of a Trainer. They follow the loss, in any order, mixed with the metrics.

namespace tenon {

namespace detail {

/// The option that decides the same setting as `fallback`, or else `fallback`.
template <class Default>
Default option_value(const Default& fallback) {
  return fallback;
}
template <class Default, class First, class... Rest>
auto option_value(const Default& fallback, [[maybe_unused]] const First& first,
                  [[maybe_unused]] const Rest&... rest) {
  if constexpr (times_set<Default, First> > 0) {
    return first;
  } else {
    return detail::option_value(fallback, rest...);
  }
}

struct ClipSetting;
struct GradientSetting;
struct ClassWeightSetting;

struct BudgetSetting;

class ProcessGroup;

struct AnyGradients {
  using Setting = GradientSetting;
};

struct NoBudget {
  using Setting = BudgetSetting;
  static constexpr std::size_t bytes = SIZE_MAX;
  static constexpr int threads = 0;
};

struct NoClip {
  using Setting = ClipSetting;
};

struct ClipLimit {
  using Setting = ClipSetting;
  float limit;

  explicit ClipLimit(float bound) : limit{bound} { check_positive("a clipping limit", bound); }
};

struct NoClassWeights {
  using Setting = ClassWeightSetting;
};

}  // namespace detail

/// Scales each tensor's gradient down to this norm: Keras's `clipnorm`.
struct ClipNorm : detail::ClipLimit {
  using ClipLimit::ClipLimit;
};
/// Scales all gradients together down to this norm: `global_clipnorm`.
struct GlobalClipNorm : detail::ClipLimit {
  using ClipLimit::ClipLimit;
};
/// Limits each element of the gradient: `clipvalue`.
struct ClipValue : detail::ClipLimit {
  using ClipLimit::ClipLimit;
};

/// Keeps the whole gradient, so that `Trainer::gradients` can return it.
struct RetainGradients {
  using Setting = detail::GradientSetting;
};
/// Updates each layer as soon as its gradient is ready, with no buffer for the whole gradient.
struct EagerUpdates {
  using Setting = detail::GradientSetting;
};
/// Lets a batch exceed the static Batch: it goes through as micro-batches, and makes one step.
struct Accumulate {
  using Setting = detail::GradientSetting;
};

/// The most that the whole run may take: weights, optimizer state, gradients, activations, batches and
/// workspace, the last for up to `Threads` CPU threads. The plan meets it, with the same results, by
/// splitting the batch or by recomputing layers. If it cannot, the program does not compile.
template <std::size_t Bytes, int Threads = 16>
struct MemoryBudget {
  using Setting = detail::BudgetSetting;
  static constexpr std::size_t bytes = Bytes;
  static constexpr int threads = Threads;
};

/// The default, in place of tenon/mpi.hpp's DataParallel.
struct OneProcess {
  using Setting = OneProcess;
  template <class B>
  using Group = detail::ProcessGroup;
};

/// The training data's elements are `[input, target, weight]`, with a weight for each sample or for each of
/// its pixels. The loss is multiplied by it; the metrics are not.
struct SampleWeights {
  using Setting = SampleWeights;
};

/// Multiplies each target's training loss by the weight of its class: `ClassWeights{0.2, 1.0, 4.5}`.
template <int Classes>
struct ClassWeights {
  using Setting = detail::ClassWeightSetting;
  Pack<float, Classes> weights;

  template <std::convertible_to<float>... Weights>
    requires(sizeof...(Weights) == Classes)
  explicit ClassWeights(Weights... each) : weights{{static_cast<float>(each)...}} {
    for (const float weight : weights.values) {
      if (!(weight >= 0 && std::isfinite(weight))) detail::fail("a class weight must not be ", weight);
    }
  }
};

template <std::convertible_to<float>... Weights>
ClassWeights(Weights...) -> ClassWeights<sizeof...(Weights)>;

}  // namespace tenon
