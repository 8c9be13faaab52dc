#pragma once

#include <string_view>

#include "tenon/layers/activation.hpp"

// Activations of the form x * gate(x). They dip below zero and come back, so the output does not tell the
// slope, and backward reads the input.

namespace tenon {
namespace detail {

template <class Function>
struct ChainRuleAtInput {
  template <class V>
  TENON_KERNEL V operator()(V dy, V x) const {
    return dy * Function{}.slope_at(x);
  }
};

template <class Function>
struct SelfGated {
  static constexpr LayerTraits traits{.pixelwise = true};
  static constexpr auto output(auto input) { return input; }
  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.output = false, .in_place = true}; }

  void forward(auto pass, auto x, auto y) const { transform(pass.engine, Function{}, y.view(), x.view()); }
  void backward(auto pass, auto x, auto /*y*/, auto dy, auto dx) const {
    transform(pass.engine, ChainRuleAtInput<Function>{}, dx.view(), dy.view(), x.view());
  }
};

template <class V>
TENON_KERNEL V normal_density(V x) {
  return V(0.398942280F) * math::exp(V(-0.5F) * x * x);
}

/// Within 1e-7, by formula 26.2.17 of Abramowitz and Stegun.
template <class V>
TENON_KERNEL V normal_distribution(V x) {
  const V t = V(1) / (V(1) + V(0.2316419F) * math::abs(x));
  const V series =
      V(0.319381530F) +
      t * (V(-0.356563782F) + t * (V(1.781477937F) + t * (V(-1.821255978F) + t * V(1.330274429F))));
  const V tail = detail::normal_density(x) * t * series;
  return math::select(x > V(0), V(1) - tail, tail);
}

}  // namespace detail

/// x times the standard normal distribution function: the exact form, as Keras's "gelu".
struct GELU : detail::SelfGated<GELU> {
  static constexpr std::string_view name = "gelu";

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return x * detail::normal_distribution(x);
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope_at(V x) const {
    return detail::normal_distribution(x) + x * detail::normal_density(x);
  }
};

/// x * sigmoid(x), also called swish.
struct SiLU : detail::SelfGated<SiLU> {
  static constexpr std::string_view name = "silu";

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return x * Sigmoid{}(x);
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope_at(V x) const {
    const V gate = Sigmoid{}(x);
    return gate + x * Sigmoid{}.slope(gate);
  }
};

}  // namespace tenon
