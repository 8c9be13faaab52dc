#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/confusion_matrix.hpp"

namespace tenon {

/// A metric has a name, and either `T operator()(row, y, target)`, whose mean over the rows is reported, or
/// `double from(const ConfusionMatrix&)`. One that only compares a row's values sets `ranks_only`, and is
/// then given logits where that saves a softmax.
template <class M>
concept Metric = requires {
  { M::name } -> std::convertible_to<std::string_view>;
};

namespace detail {

template <class M>
concept ConfusionMetric = requires(const M& metric, const ConfusionMatrix& matrix) { metric.from(matrix); };

/// The class that a row of scores stands for. A single column is the probability of class 1.
template <class Row, class T>
TENON_KERNEL Index class_of(const Row& row, const View<const T>& values) {
  if constexpr (std::is_integral_v<T>) {
    return values(row.index, 0);
  } else {
    return row.cols == 1 ? Index{values(row.index, 0) > T(0.5)} : argmax(row, values);
  }
}

}  // namespace detail

/// The share of samples, or of pixels, whose most likely class is the true one.
struct Accuracy {
  static constexpr std::string_view name = "accuracy";
  static constexpr bool ranks_only = true;

  template <class Row, class T, class Element>
  TENON_KERNEL T operator()(Row row, View<const T> y, View<const Element> target) const {
    return detail::class_of(row, y) == detail::class_of(row, target) ? 1 : 0;
  }
};

/// The share of outputs that lie on the same side of 0.5 as their targets: for several labels at once.
struct BinaryAccuracy {
  static constexpr std::string_view name = "binary_accuracy";
  static constexpr bool by_element = true;

  template <class Row, class T>
  TENON_KERNEL T operator()(Row row, View<const T> y, View<const T> target) const {
    const T right = row.sum([&](auto at) {
      using V = ValueOf<decltype(at)>;
      const V truth = math::select(at.load(target) > V(0.5F), V(1), V(0));
      return math::select(at.load(y) > V(0.5F), truth, V(1) - truth);
    });
    return right / static_cast<T>(y.cols);
  }
};

/// The share of samples whose true class is among the `k` most likely. Ties count in its favour.
struct TopKAccuracy {
  static constexpr std::string_view name = "top_k_accuracy";
  static constexpr bool ranks_only = true;

  int k = 5;

  void validate() const {
    if (k < 1) detail::fail("TopKAccuracy's k must be positive, not ", k);
  }

  template <class Row, class T, class Element>
  TENON_KERNEL T operator()(Row row, View<const T> y, View<const Element> target) const {
    const T truth = y(row.index, detail::class_of(row, target));
    const T better = row.sum([&](auto at) {
      using V = ValueOf<decltype(at)>;
      return math::select(at.load(y) > V(truth), V(1), V(0));
    });
    return better < static_cast<T>(k) ? 1 : 0;
  }
};

/// The mean intersection over union of the classes. It makes the trainer keep a confusion matrix.
struct MeanIoU {
  static constexpr std::string_view name = "mean_iou";
  static constexpr bool ranks_only = true;

  [[nodiscard]] static double from(const ConfusionMatrix& matrix) { return matrix.mean_iou(); }
};

}  // namespace tenon
