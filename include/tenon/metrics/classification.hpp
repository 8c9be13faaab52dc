#pragma once

#include <string_view>

#include "tenon/core/error.hpp"
#include "tenon/metrics/metric.hpp"

namespace tenon {

/// The share of samples, or of pixels, whose most likely class is the true one.
struct Accuracy {
  static constexpr std::string_view name = "accuracy";
  static constexpr MetricTraits traits{.ranks_only = true};

  template <class Row, class T, class Element>
  TENON_KERNEL T operator()(Row row, View<const T> y, View<const Element> target) const {
    return detail::class_of(row, y) == detail::class_of(row, target) ? 1 : 0;
  }
};

/// The share of outputs that lie on the same side of 0.5 as their targets: for several labels at once.
struct BinaryAccuracy {
  static constexpr std::string_view name = "binary_accuracy";
  static constexpr MetricTraits traits{.by_element = true};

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
  static constexpr MetricTraits traits{.ranks_only = true};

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
  static constexpr MetricTraits traits{.ranks_only = true};

  [[nodiscard]] static double from(const ConfusionMatrix& matrix) { return matrix.mean_iou(); }
};

}  // namespace tenon
