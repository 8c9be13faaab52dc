#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/members.hpp"
#include "tenon/core/run/confusion_matrix.hpp"

namespace tenon {

/// What a Trainer may assume of a metric, which states it as `static constexpr MetricTraits traits{...}`.
struct MetricTraits {
  /// It only compares a row's values, so it may be given logits where that saves a softmax.
  bool ranks_only = false;
  /// A row's value is the mean of its elements', so short rows can be joined.
  bool by_element = false;
};

namespace detail {

template <class M>
inline constexpr MetricTraits metric_traits = declared_traits<MetricTraits, M>();

template <class M, class T, class Target>
concept ComparesRows =
    requires(const M& metric, ScalarRow<T> row, View<const T> y, View<const Target> target) {
      { metric(row, y, target) } -> std::convertible_to<T>;
    };

template <class M, class T>
concept RowMetric = ComparesRows<M, T, T> || ComparesRows<M, T, std::int32_t>;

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

/// A metric has a name, and either `T operator()(row, y, target) const`, whose mean over the rows is
/// reported, or `double from(const ConfusionMatrix&)`.
template <class M>
concept Metric = requires {
  { M::name } -> std::convertible_to<std::string_view>;
} && (detail::ConfusionMetric<M> || detail::RowMetric<M, float> || detail::RowMetric<M, double>);

}  // namespace tenon
