#pragma once

#include <algorithm>
#include <string_view>
#include <type_traits>

#include "tenon/compose/branches.hpp"
#include "tenon/compose/sequential.hpp"
#include "tenon/layers/reshape.hpp"

namespace tenon {
namespace detail {

template <class T, class Function>
struct AddResidual {
  View<const T> shortcut;
  T scale;
  Function function;

  template <class At>
  TENON_KERNEL ValueOf<At> operator()(At at, ValueOf<At> body) const {
    return apply_at(function, at, at.load(shortcut) + body * scale);
  }
};

struct Scaled {
  float factor;

  template <class V>
  TENON_KERNEL V operator()(V x) const {
    return x * V(factor);
  }
};

}  // namespace detail

/// `x + scale * body(x)`, or `shortcut(x) + scale * body(x)`. If the body ends in a dense layer or a
/// convolution, the sum and any activation after it happen in that layer's epilogue.
template <Layer Body, Layer Shortcut = Skip>
struct Residual {
  static constexpr std::string_view name = "residual";
  static constexpr LayerTraits traits{.takes_activation = true, .only_routes = true};
  static constexpr bool projects = !std::is_same_v<Shortcut, Skip>;

  Sequential<Body> body;
  Shortcut shortcut{};
  float scale = 1;

  constexpr Residual() = default;
  constexpr explicit Residual(const Body& layers, float factor = 1) : body{layers}, scale{factor} {}
  constexpr Residual(const Body& layers, const Shortcut& projection, float factor = 1)
      : body{layers}, shortcut{projection}, scale{factor} {}

  template <class In>
  static constexpr auto output(In /*input*/) {
    return detail::common_shape<std::is_same>(OutputOf<Body, In>{}, OutputOf<Shortcut, In>{});
  }

  constexpr void children(auto input, auto visit) const {
    visit(body, input);
    if constexpr (projects) visit(shortcut, input);
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    using P = Plan<M, In>;
    constexpr Index addend = projects && M::input_gradient ? padded(M::capacity * In::size) : 0;
    return {.input = P::main.input || (projects && P::side.input),
            .output = false,
            .saved =
                padded(P::main.saved) + padded(P::side.saved) + (P::main.output + P::side.output) * P::tensor,
            .scratch = (1 + projects) * P::tensor + addend + std::max(P::main.scratch, P::side.scratch)};
  }

  template <class P, class T, class In, class Function = Identity>
  void forward(P pass, Tensor<const T, In> x, auto y, Function function = {}) const {
    const Parts<P, In> parts{pass, x.count};
    detail::AddResidual<T, Function> add{x, scale, function};
    if constexpr (projects) {
      shortcut.forward(parts.side, x, parts.side_output);
      add.shortcut = parts.side_output.view();
    }
    if constexpr (Sequential<Body>::template Chain<typename P::Mode, In>::ends_in_affine) {
      body.forward(parts.main, x, y, add);
    } else {
      body.forward(parts.main, x, parts.main_output);
      deliver(pass.engine, parts.main_output.view(), StoreThrough<T, decltype(add)>{y, add});
    }
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    const Parts<P, In> parts{pass, x.count};
    if constexpr (detail::runs_backward<Body, P, In>) {
      transform(pass.engine, detail::Scaled{scale}, parts.spare.view(), dy.view());
      body.backward(parts.main, x, parts.main_output.as_const(), parts.spare, dx);
    }
    if constexpr (projects && detail::runs_backward<Shortcut, P, In>) {
      shortcut.backward(parts.side, x, parts.side_output.as_const(), dy, parts.addend);
    }
    if constexpr (P::input_gradient) {
      transform(pass.engine, Plus{}, dx.view(), dx.view(), projects ? parts.addend.view() : dy.view());
    }
  }

 private:
  template <class M, class In>
  struct Plan {
    static constexpr Needs main = detail::needs_of<Sequential<Body>, M, In>;
    static constexpr Needs side = detail::needs_of<Shortcut, M, In>;
    static constexpr Index tensor = padded(M::capacity * OutputOf<Body, In>::size);
  };

  /// An output is saved only if its own backward reads it.
  template <class P, class In>
  struct Parts {
    using M = typename P::Mode;
    using Sizes = Plan<M, In>;
    using Out = OutputOf<Body, In>;

    Parts(P pass, Index count)
        : spare{pass.scratch.tensor(Out{}, count)},
          main_output{Sizes::main.output ? pass.saved.tensor(Out{}, count) : spare},
          side_output{(Sizes::side.output ? pass.saved : pass.scratch).tensor(Out{}, projects ? count : 0)},
          addend{pass.scratch.tensor(In{}, projects && M::input_gradient ? count : 0)},
          main{pass.template child<M>({}, pass.saved.take(Sizes::main.saved), pass.scratch)},
          side{pass.template child<M>(detail::counts_of<Body, In>, pass.saved, pass.scratch)} {}

    Tensor<typename P::Scalar, Out> spare;
    Tensor<typename P::Scalar, Out> main_output;
    Tensor<typename P::Scalar, Out> side_output;
    Tensor<typename P::Scalar, In> addend;
    P main;
    P side;
  };
};

// Without this guide, Residual{Residual{x}} would be a copy, and lose a level.
template <Layer Body, Layer Shortcut>
Residual(Residual<Body, Shortcut>) -> Residual<Residual<Body, Shortcut>>;

}  // namespace tenon
