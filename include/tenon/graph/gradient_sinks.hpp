#pragma once

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/weight_entry.hpp"

// A layer hands each gradient to an epilogue from a sink, and the sink decides what happens to it. A third
// sink, in train/step/update.hpp, updates the weight at once.

namespace tenon::detail {

/// Keeps the gradient.
template <class T>
struct Retainer {
  T* gradients;

  [[nodiscard]] Store<T> epilogue(const WeightEntry& entry) const { return {entry.in(gradients)}; }
};

/// Adds it to those of the step's earlier micro-batches.
template <class T>
struct Accumulator {
  T* gradients;
  T* staging;

  [[nodiscard]] AddTo<T> epilogue(const WeightEntry& entry) const {
    return {entry.at(staging), entry.in(gradients)};
  }
};

}  // namespace tenon::detail
