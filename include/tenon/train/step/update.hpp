#pragma once

#include <atomic>
#include <span>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/run/step_state.hpp"
#include "tenon/graph/weight_entry.hpp"
#include "tenon/train/options.hpp"

// From gradients to new weights.

namespace tenon::detail {

/// The epilogue that applies the optimizer. An update that is not finite is refused and reported.
template <class T, class Rule>
struct Update {
  View<T> out;
  View<T> weight;
  /// The first slot of the first weight, and the distance from each slot to the next.
  T* slots;
  Index slot_stride;
  Rule optimizer;
  Penalty penalty;
  StepState* state;
  Index offset;

  template <class At>
  TENON_KERNEL void operator()(At at, ValueOf<At> gradient) const {
    using V = ValueOf<At>;
    if (state->halted) return;
    V old = at.load(weight);
    if (penalty.active()) gradient = gradient + penalty.slope(old);
    if constexpr (requires { optimizer.weight_decay; })
      old = old - old * V(static_cast<T>(optimizer.weight_decay * state->scheduled_rate));

    Pack<V, Rule::slots> values{};
    for (int i = 0; i < Rule::slots; ++i) values[i] = at.load(slot(i));
    const V updated = optimizer.update(old, gradient, V(static_cast<T>(state->rate)), values);

    V probe = updated;
    for (int i = 0; i < Rule::slots; ++i) probe = probe + values[i];
    if (!at.all(math::is_finite(probe))) [[unlikely]] {
      return report(offset + at.row * weight.stride + at.col);
    }
    at.store(weight, updated);
    for (int i = 0; i < Rule::slots; ++i) at.store(slot(i), values[i]);
  }

 private:
  [[nodiscard]] TENON_KERNEL View<T> slot(int i) const {
    return {slots + i * slot_stride, weight.rows, weight.cols, weight.stride};
  }

  /// The first failure stays, since those after it follow from it.
  TENON_KERNEL void report(Index where) const {
#if defined(__CUDA_ARCH__)
    if (state->failure == StepState::healthy) state->failure = where;
#else
    Index none = StepState::healthy;
    std::atomic_ref{state->failure}.compare_exchange_strong(none, where, std::memory_order_relaxed);
#endif
  }
};

/// The sink of the eager mode.
template <class T, class Rule>
struct Updater {
  Rule optimizer;
  T* weights;
  T* slots;
  Index trainable;
  StepState* state;
  T* staging;

  [[nodiscard]] Update<T, Rule> epilogue(const WeightEntry& entry) const {
    return update(entry.at(staging), entry.offset, entry.declared.penalty);
  }
  [[nodiscard]] Update<T, Rule> update(View<T> gradient, Index offset, Penalty penalty) const {
    const View<T> weight{weights + offset, gradient.rows, gradient.cols, gradient.stride};
    return {gradient, weight, slots + offset, trainable, optimizer, penalty, state, offset};
  }
};

/// Adds a penalty's slope to a gradient, and gives the square of the result.
template <class T>
struct CompleteGradient {
  View<T> gradient;
  View<const T> weight;
  Penalty penalty;

  template <class At>
  TENON_KERNEL ValueOf<At> operator()(At at) const {
    auto value = at.load(gradient);
    if (penalty.active()) {
      value = value + penalty.slope(at.load(weight));
      at.store(gradient, value);
    }
    return value * value;
  }
};

struct MeasureNorm {
  Norm* norm;
  bool restart;
  double limit;

  TENON_KERNEL void operator()(double squared) const {
    norm->squared = restart ? squared : norm->squared + squared;
    const double length = math::sqrt(norm->squared);
    // A factor of 0 would hide an overflow.
    norm->factor = math::is_finite(length) ? limit / math::max(length, limit) : NAN;
  }
};

template <class T, class Rule, class Clip>
struct ApplyGradient {
  Update<T, Rule> update;
  Clip clip;
  const Norm* norm;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    using V = ValueOf<At>;
    V gradient = at.load(update.out);
    if constexpr (std::is_same_v<Clip, ClipValue>) {
      const V clipped = math::min(math::max(gradient, V(-clip.limit)), V(clip.limit));
      gradient = math::select(math::is_finite(gradient), clipped, gradient);
    } else if constexpr (!std::is_same_v<Clip, NoClip>) {
      gradient = gradient * static_cast<T>(norm->factor);
    }
    update(at, gradient);
  }
};

/// The end of a retained step, in Keras's order: penalties, clipping, the optimizer.
template <class T, class Rule, class Clip>
void apply_gradients(auto& engine, std::span<const WeightEntry> entries, T* gradients,
                     const Updater<T, Rule>& updater, const Clip& clip, Norm* norm) {
  constexpr bool each_tensor = std::is_same_v<Clip, ClipNorm>;
  constexpr bool by_norm = each_tensor || std::is_same_v<Clip, GlobalClipNorm>;
  const auto apply = [&](Index offset, Index size) {
    const View<T> gradient{gradients + offset, 1, size};
    engine.map(gradient.extent(),
               ApplyGradient<T, Rule, Clip>{updater.update(gradient, offset, {}), clip, norm});
  };

  double limit = 1;
  if constexpr (by_norm) limit = clip.limit;
  for (const WeightEntry& entry : entries) {
    if (!entry.declared.trainable || !(by_norm || entry.declared.penalty.active())) continue;
    const View<T> gradient = entry.in(gradients).flat();
    engine.sum(gradient.extent(),
               CompleteGradient<T>{gradient, entry.in(updater.weights).flat(), entry.declared.penalty},
               MeasureNorm{norm, each_tensor || entry.offset == 0, limit});
    if constexpr (each_tensor) apply(entry.offset, gradient.cols);
  }
  if constexpr (!each_tensor) apply(0, updater.trainable);
}

}  // namespace tenon::detail
