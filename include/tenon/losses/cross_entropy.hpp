#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "tenon/core/options.hpp"
#include "tenon/layers/rectifiers.hpp"
#include "tenon/layers/softmax.hpp"
#include "tenon/losses/loss.hpp"

namespace tenon {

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
  static constexpr LossTraits traits{.logits = LossTraits::Logits::of_softmax,
                                     .replaces_last_layer = !detail::has_option<FromLogits, Options...>};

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

/// Each output is the probability of a label of its own. It takes the place of the network's final Sigmoid
/// and works on the logits, so nothing is clipped. Option: FromLogits.
template <class... Options>
struct BinaryCrossEntropy : ElementLoss<BinaryCrossEntropy<Options...>> {
  static_assert(detail::Accepts<FromLogits>::only<Options...>,
                "The only option of BinaryCrossEntropy is FromLogits.");

  static constexpr LossTraits traits{.logits = LossTraits::Logits::of_sigmoid,
                                     .replaces_last_layer = !detail::has_option<FromLogits, Options...>,
                                     .by_element = true};

  template <class V>
  [[nodiscard]] TENON_KERNEL Pack<V, 2> term(V logit, V target) const {
    return {Softplus{}(logit)-logit * target, Sigmoid{}(logit)-target};
  }
};

}  // namespace tenon
