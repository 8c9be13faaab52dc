#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/members.hpp"

namespace tenon {

/// Kinds of target: one class index for each row of the output, or values in the output's own shape.
struct Labels {
  template <class T>
  using Element = std::int32_t;
};
struct Values {
  template <class T>
  using Element = T;
};

/// What a Trainer must know of a loss, which states it as `static constexpr LossTraits traits{...}`.
struct LossTraits {
  enum class Logits : std::uint8_t { none, of_softmax, of_sigmoid };

  /// What it is given in place of probabilities.
  Logits logits = Logits::none;
  /// The network ends in that Softmax or Sigmoid, which training leaves out.
  bool replaces_last_layer = false;
  /// A row's value is the mean of its elements', so short rows can be joined.
  bool by_element = false;
  /// It is one number for the whole batch. The trainer adds up its `terms` first, and scores rows with
  /// `given`.
  bool pools_batch = false;
};

namespace detail {

template <class L>
inline constexpr LossTraits loss_traits = declared_traits<LossTraits, L>();

/// What a loss is given as `gradient`.
template <class T>
struct LossGradient {
  /// Null when evaluating.
  View<T> dy;
  T scale;

  template <class At>
  TENON_KERNEL void operator()(At at, ValueOf<At> slope) const {
    if (dy.data != nullptr) at.store(dy, slope * scale);
  }
};

template <class L, class Row, class T, class Gradient>
TENON_KERNEL T mean_of_terms(const L& loss, Row row, View<const T> y, View<const T> target,
                             Gradient gradient) {
  const T share = 1 / static_cast<T>(y.cols);
  return share * row.sum([&](auto at) {
    const auto term = loss.term(at.load(y), at.load(target));
    gradient(at, term[1] * share);
    return term[0];
  });
}

template <class L, class T>
concept ScoresRows = requires(const L& loss, ScalarRow<T> row, View<const T> y,
                              View<const typename L::Target::template Element<T>> target) {
  { loss(row, y, target, LossGradient<T>{}) } -> std::convertible_to<T>;
};

}  // namespace detail

/// A loss scores one row: the last axis of one sample, or of one pixel. It has a `Target` kind and
///
///     T operator()(row, y, target, gradient) const;
///
/// which returns the row's loss, and calls `gradient(at, slope)` for each element. The trainer takes the
/// mean.
template <class L>
concept Loss =
    (std::is_same_v<typename L::Target, Labels> || std::is_same_v<typename L::Target, Values>) &&
    (detail::loss_traits<L>.pools_batch || detail::ScoresRows<L, float> || detail::ScoresRows<L, double>);

/// Derive from `ElementLoss<YourStruct>`, with a `term(y, target)` that returns one element's loss and slope.
template <class L>
struct ElementLoss {
  using Target = Values;
  static constexpr LossTraits traits{.by_element = true};

  template <class Row, class T, class Gradient>
  TENON_KERNEL T operator()(Row row, View<const T> y, View<const T> target, Gradient gradient) const {
    return detail::mean_of_terms(static_cast<const L&>(*this), row, y, target, gradient);
  }
};

}  // namespace tenon
