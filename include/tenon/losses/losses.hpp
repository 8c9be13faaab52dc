#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/options.hpp"
#include "tenon/layers/rectifiers.hpp"
#include "tenon/layers/softmax.hpp"

// A loss scores one row: the last axis of one sample, or of one pixel. It has a `Target` kind and
//
//     T operator()(row, y, target, gradient) const;
//
// which returns the row's loss, and calls `gradient(at, slope)` for each element. The trainer takes the mean.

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

template <class L>
concept Loss = std::is_same_v<typename L::Target, Labels> || std::is_same_v<typename L::Target, Values>;

/// Option of CrossEntropy: targets are one-hot rows, or any other distribution over the classes.
struct OneHot {
  using Setting = OneHot;
};
/// Option of CrossEntropy and BinaryCrossEntropy: the network ends without a Softmax or a Sigmoid.
struct FromLogits {
  using Setting = FromLogits;
};

/// Categorical cross-entropy, on integer labels unless OneHot. It takes the place of the network's final
/// Softmax and works on the logits, so nothing is clipped.
template <class... Options>
struct CrossEntropy {
  static_assert(detail::Accepts<OneHot, FromLogits>::only<Options...>,
                "The options of CrossEntropy are OneHot and FromLogits.");

  using Target = std::conditional_t<detail::has_option<OneHot, Options...>, Values, Labels>;
  static constexpr bool takes_logits = true;
  static constexpr bool replaces_softmax = !detail::has_option<FromLogits, Options...>;

  /// Targets with this label count neither in the loss nor in the metrics.
  std::optional<std::int64_t> ignore_label{};

  template <class Row, class T, class Element, class Gradient>
  TENON_KERNEL T operator()(Row row, View<const T> logits, View<const Element> target,
                            Gradient gradient) const {
    const detail::SoftmaxTerms<T> softmax{row, logits};
    const T log_total = math::log(softmax.total);
    if constexpr (std::is_same_v<Target, Labels>) {
      const std::int32_t label = target(row.index, 0);
      row.each([&](auto at) {
        using V = ValueOf<decltype(at)>;
        const V truth = math::select(at.column() == V(static_cast<T>(label)), V(1), V(0));
        gradient(at, softmax.probability(at.load(logits)) - truth);
      });
      return softmax.largest - logits(row.index, label) + log_total;
    } else {
      const T mass = row.sum([&](auto at) { return at.load(target); });
      return row.sum([&](auto at) {
        gradient(at, softmax.probability(at.load(logits)) * mass - at.load(target));
        return at.load(target) * (softmax.largest - at.load(logits) + log_total);
      });
    }
  }
};

namespace detail {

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

}  // namespace detail

/// Derive from `ElementLoss<YourStruct>`, with a `term(y, target)` that returns one element's loss and slope.
template <class L>
struct ElementLoss {
  using Target = Values;
  static constexpr bool by_element = true;

  template <class Row, class T, class Gradient>
  TENON_KERNEL T operator()(Row row, View<const T> y, View<const T> target, Gradient gradient) const {
    return detail::mean_of_terms(static_cast<const L&>(*this), row, y, target, gradient);
  }
};

struct MeanSquaredError : ElementLoss<MeanSquaredError> {
  template <class V>
  [[nodiscard]] TENON_KERNEL Pack<V, 2> term(V y, V target) const {
    return {(y - target) * (y - target), V(2) * (y - target)};
  }
};

struct MeanAbsoluteError : ElementLoss<MeanAbsoluteError> {
  template <class V>
  [[nodiscard]] TENON_KERNEL Pack<V, 2> term(V y, V target) const {
    return {math::abs(y - target), math::sign(y - target)};
  }
};

/// Half the squared error up to `delta`, and linear beyond.
struct Huber {
  using Target = Values;
  static constexpr bool by_element = true;

  float delta = 1;

  void validate() const {
    if (!(delta > 0)) detail::fail("Huber's delta must be positive, not ", delta);
  }

  template <class V>
  [[nodiscard]] TENON_KERNEL Pack<V, 2> term(V y, V target) const {
    const V held = math::min(math::max(y - target, V(-delta)), V(delta));
    return {held * (y - target - V(0.5F) * held), held};
  }
  template <class Row, class T, class Gradient>
  TENON_KERNEL T operator()(Row row, View<const T> y, View<const T> target, Gradient gradient) const {
    return detail::mean_of_terms(*this, row, y, target, gradient);
  }
};

/// Each output is the probability of a label of its own. It takes the place of the network's final Sigmoid
/// and works on the logits, so nothing is clipped. Option: FromLogits.
template <class... Options>
struct BinaryCrossEntropy : ElementLoss<BinaryCrossEntropy<Options...>> {
  static_assert(detail::Accepts<FromLogits>::only<Options...>,
                "The only option of BinaryCrossEntropy is FromLogits.");

  static constexpr bool takes_binary_logits = true;
  static constexpr bool replaces_sigmoid = !detail::has_option<FromLogits, Options...>;

  template <class V>
  [[nodiscard]] TENON_KERNEL Pack<V, 2> term(V logit, V target) const {
    return {Softplus{}(logit)-logit * target, Sigmoid{}(logit)-target};
  }
};

}  // namespace tenon
