#pragma once

#include <string_view>

#include "tenon/core/error.hpp"
#include "tenon/layers/activation.hpp"

// Relatives of ReLU and of the sigmoid. Their slopes follow from their outputs, so they all fuse.

namespace tenon {

/// Changes nothing: the activation of a recurrent layer that has none.
struct Linear : Activation<Linear>, Identity {
  static constexpr std::string_view name = "linear";
};

struct LeakyReLU {
  static constexpr std::string_view name = "leaky_re_lu";
  static constexpr LayerTraits traits{.monotonic = true};

  float negative_slope = 0.3F;

  void validate() const {
    if (!(negative_slope >= 0)) detail::fail("LeakyReLU's negative_slope must not be ", negative_slope);
  }

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return math::select(x > V(0), x, x * V(negative_slope));
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return math::select(y > V(0), V(1), V(negative_slope));
  }

  TENON_ACTIVATION_LAYER(*this)
};

/// A ReLU that stops at 6.
struct ReLU6 : Activation<ReLU6> {
  static constexpr std::string_view name = "re_lu6";
  static constexpr LayerTraits traits{.monotonic = true};

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return math::min(math::max(x, V(0)), V(6));
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return math::select(y < V(6), ReLU{}.slope(y), V(0));
  }
};

/// x, or `alpha * (e^x - 1)` below zero.
struct ELU {
  static constexpr std::string_view name = "elu";
  static constexpr LayerTraits traits{.monotonic = true};

  float alpha = 1;

  void validate() const {
    if (!(alpha >= 0)) detail::fail("ELU's alpha must not be ", alpha);
  }

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return math::select(x > V(0), x, V(alpha) * (math::exp(x) - V(1)));
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return math::select(y > V(0), V(1), y + V(alpha));
  }

  TENON_ACTIVATION_LAYER(*this)
};

/// The ELU whose constants keep activations at unit variance.
struct SELU : Activation<SELU> {
  static constexpr std::string_view name = "selu";
  static constexpr LayerTraits traits{.monotonic = true};
  static constexpr float alpha = 1.67326324F;
  static constexpr float scale = 1.05070098F;

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return V(scale) * ELU{alpha}(x);
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return math::select(y > V(0), V(scale), y + V(scale) * V(alpha));
  }
};

/// log(1 + e^x)
struct Softplus : Activation<Softplus> {
  static constexpr std::string_view name = "softplus";
  static constexpr LayerTraits traits{.monotonic = true};

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    // Adding back what rounding took from 1 + e keeps the result positive far below zero.
    const V e = math::exp(-math::abs(x));
    const V sum = V(1) + e;
    return math::max(x, V(0)) + (math::log(sum) + (e - (sum - V(1))) / sum);
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return math::select(y < V(1e-3F), y - V(0.5F) * y * y, V(1) - math::exp(-y));
  }
};

/// `steepness * x + 0.5`, held within [0, 1]. Keras 2 had a steepness of 0.2.
struct HardSigmoid {
  static constexpr std::string_view name = "hard_sigmoid";
  static constexpr LayerTraits traits{.monotonic = true};

  float steepness = 1.0F / 6;

  void validate() const {
    if (!(steepness > 0)) detail::fail("HardSigmoid's steepness must be positive, not ", steepness);
  }

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return math::min(math::max(x * V(steepness) + V(0.5F), V(0)), V(1));
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return math::select(y * (V(1) - y) > V(0), V(steepness), V(0));
  }

  TENON_ACTIVATION_LAYER(*this)
};

}  // namespace tenon
