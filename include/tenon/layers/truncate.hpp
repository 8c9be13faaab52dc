#pragma once

#include <string_view>

#include "tenon/layers/activation.hpp"

namespace tenon {

/// Drops each value's fraction, as a Keras `Input` of an integer type does.
struct Truncate : Activation<Truncate> {
  static constexpr std::string_view name = "truncate";

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    // The whole part is found bit by bit, which needs only arithmetic that every backend has.
    constexpr int all_whole = 1 << 24;
    const V size = math::abs(x);
    V whole = V(0);
    for (int bit = all_whole / 2; bit > 0; bit /= 2) {
      const V more = whole + V(static_cast<float>(bit));
      whole = math::select(size < more, whole, more);
    }
    return math::select(size < V(float{all_whole}), math::sign(x) * whole, x);
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V /*y*/) const {
    return V(0);
  }
};

}  // namespace tenon
