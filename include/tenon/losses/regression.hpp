#pragma once

#include "tenon/core/error.hpp"
#include "tenon/losses/loss.hpp"

namespace tenon {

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
  static constexpr LossTraits traits{.by_element = true};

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

}  // namespace tenon
