#pragma once

#include <string_view>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/chain.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {

/// An element function whose derivative follows from its output: `f(x)`, and `f.slope(y)`.
template <class F>
concept ActivationFunction = requires(const F& function, float value) {
  { function(value) } -> std::same_as<float>;
  { function.slope(value) } -> std::same_as<float>;
};

namespace detail {

template <class Function>
struct ChainRule {
  Function function;

  template <class V>
  TENON_KERNEL V operator()(V dy, V y) const {
    return dy * function.slope(y);
  }
};

template <class Function>
ChainRule<Function> chain_rule(const Function& function) {
  return {function};
}

}  // namespace detail

/// The members that make a function a layer, whatever `traits` it states. A struct with tunables lists this
/// in place of deriving from Activation, because GCC warns about designated initialisers that leave out a
/// base.
#define TENON_ACTIVATION_LAYER(function)                                                                    \
  static constexpr bool pixelwise = true;                                                                   \
  static constexpr auto output(auto input) { return input; }                                                \
  static constexpr ::tenon::Needs needs(auto /*mode*/, auto /*input*/) {                                    \
    return {.input = false, .in_place = true};                                                              \
  }                                                                                                         \
  void forward(auto pass, auto x, auto y) const {                                                           \
    ::tenon::transform(pass.engine, function, y.view(), x.view());                                          \
  }                                                                                                         \
  void backward(auto pass, auto /*x*/, auto y, auto dy, auto dx) const {                                    \
    ::tenon::transform(pass.engine, ::tenon::detail::chain_rule(function), dx.view(), dy.view(), y.view()); \
  }

/// Derive from `Activation<YourStruct>`, with a name, `operator()` and `slope`, to make it a layer that
/// fuses.
template <class Function>
struct Activation {
  TENON_ACTIVATION_LAYER(static_cast<const Function&>(*this))
};

struct ReLU : Activation<ReLU> {
  static constexpr std::string_view name = "re_lu";
  static constexpr LayerTraits traits{.monotonic = true};

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return math::max(x, V(0));
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return math::select(y > V(0), V(1), V(0));
  }
};

struct Tanh : Activation<Tanh> {
  static constexpr std::string_view name = "tanh";
  static constexpr LayerTraits traits{.monotonic = true};

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return math::tanh(x);
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return V(1) - y * y;
  }
};

struct Sigmoid : Activation<Sigmoid> {
  static constexpr std::string_view name = "sigmoid";
  static constexpr LayerTraits traits{.monotonic = true};

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return V(1) / (V(1) + math::exp(-x));
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V y) const {
    return y * (V(1) - y);
  }
};

namespace detail {

/// A layer that applies an activation as it writes its output, which saves a pass over memory.
template <class L, class Function>
struct Activated {
  static constexpr std::string_view name = L::name;
  L layer{};
  Function function{};

  static constexpr auto output(auto input) { return L::output(input); }
  constexpr void children(auto input, auto visit) const {
    visit(layer, input);
    visit(function, output(input));
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    Needs inner = needs_of<L, M, In>;
    inner.output |= !traits_of<L>.recomputes_activation;
    return inner;
  }

  void forward(auto pass, auto x, auto y) const { layer.forward(pass, x, y, function); }
  void backward(auto pass, auto x, auto y, auto dy, auto dx) const {
    if constexpr (traits_of<L>.recomputes_activation) {
      layer.backward(pass, x, y, dy, dx, function);
    } else {
      function.backward(pass, y, y, dy, dy);
      layer.backward(pass, x, y, dy, dx);
    }
  }
  void replay(auto pass, auto input, auto y) const { layer.replay(pass, input, y, function); }
};

}  // namespace detail

/// Fusion rule: an activation moves into the epilogue of a layer that can take one.
template <Layer L, ActivationFunction Function>
  requires(traits_of<L>.takes_activation)
constexpr auto fuse(const L& layer, const Function& function) {
  return boost::hana::make_basic_tuple(detail::Activated<L, Function>{layer, function});
}

}  // namespace tenon
