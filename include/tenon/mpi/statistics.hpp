#pragma once

#include <span>
#include <vector>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/run/step_state.hpp"
#include "tenon/model/inventory.hpp"

namespace tenon::detail {

/// Turns values into their change, weighted by this rank's part of the step's samples.
template <class T>
struct WeighChange {
  View<T> values;
  View<const T> before;
  const BatchHeader* batch;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    const T part = static_cast<T>(batch->own_samples) / static_cast<T>(batch->samples);
    at.store(values, (at.load(values) - at.load(before)) * part);
  }
};

struct AddBack {
  template <class V>
  TENON_KERNEL V operator()(V change, V before) const {
    return before + change;
  }
};

/// Averages what layers update themselves, such as moving statistics, over the ranks. It sums their changes,
/// so that a value which no rank has changed keeps every bit.
template <class T>
class Statistics {
 public:
  /// `copy` has room for all the weights after the `trainable` ones.
  Statistics(const Inventory& inventory, T* weights, Index trainable, T* copy) {
    inventory.each_statistic([&](std::size_t /*layer*/, const WeightEntry& entry) {
      T* const first = weights + entry.offset;
      if (runs_.empty() || runs_.back().values + runs_.back().size != first)
        runs_.push_back({first, copy + (entry.offset - trainable), 0});
      runs_.back().size += aligned(entry.declared.size());
    });
  }

  void remember(auto& engine) const {
    for (const Run& run : runs_) assign(engine, run.of(run.before), View<const T>{run.of(run.values)});
  }

  void average(auto& engine, auto& link, const BatchHeader* batch) const {
    for (const Run& run : runs_) {
      const View<T> values = run.of(run.values);
      engine.map(values.extent(), WeighChange<T>{values, run.of(run.before), batch});
      link.sum(run.values, run.size);
      tenon::transform(engine, AddBack{}, values, values, run.of(run.before));
    }
  }

 private:
  struct Run {
    T* values;
    T* before;
    Index size;

    [[nodiscard]] View<T> of(T* first) const { return {first, 1, size}; }
  };

  std::vector<Run> runs_;
};

}  // namespace tenon::detail
