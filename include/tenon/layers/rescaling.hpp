#pragma once

#include <string_view>

#include "tenon/layers/activation.hpp"

namespace tenon {

/// `x * scale + offset`
struct Rescaling {
  static constexpr std::string_view name = "rescaling";

  float scale = 1;
  float offset = 0;

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return x * V(scale) + V(offset);
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V /*y*/) const {
    return V(scale);
  }

  TENON_ACTIVATION_LAYER(*this)
};

}  // namespace tenon
