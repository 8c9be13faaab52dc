#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tenon/core/view.hpp"
#include "tenon/graph/parameter.hpp"

namespace tenon::detail {

/// Where one weight tensor lives. Trainable tensors come first, so an optimizer sees one run of memory.
struct WeightEntry {
  WeightEntry() = default;
  WeightEntry(std::string owner, const Parameter& parameter, Index first_scalar);

  /// "dense_1/kernel"
  [[nodiscard]] std::string name() const;

  /// The tensor as a matrix, within any buffer that is laid out like the weights.
  template <class T>
  [[nodiscard]] View<T> in(T* buffer) const {
    return at(buffer + offset);
  }
  template <class T>
  [[nodiscard]] View<T> at(T* first) const {
    return {first, matrix.rows, matrix.cols, stride};
  }

  std::string layer;
  Parameter declared;
  std::vector<std::size_t> shape;
  Index offset = 0;
  Extent matrix{1, 1};
  /// A vector has none, so it repeats as rows.
  Index stride = 0;
  /// A Predictor keeps it in the form that its layer's `prepare` asked for.
  bool prepared = false;
};

[[noreturn]] void fail_prepared(const WeightEntry& entry);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/graph/weight_entry.ipp"
#endif
