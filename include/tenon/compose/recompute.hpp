#pragma once

#include <string_view>

#include "tenon/compose/sequential.hpp"

namespace tenon {

/// A block that keeps only its input, and runs forward a second time when backward reaches it. Results are
/// the same. A MemoryBudget places these by itself.
template <Layer... Layers>
struct Recompute {
  static constexpr std::string_view name = "recompute";
  static constexpr LayerTraits traits{.only_routes = true};

  Sequential<Layers...> inner;

  constexpr Recompute() = default;
  constexpr explicit Recompute(const Layers&... given) : inner{given...} {}

  static constexpr auto output(auto input) { return Sequential<Layers...>::output(input); }
  constexpr void children(auto input, auto visit) const { visit(inner, input); }

  template <class M, class In>
  using Chain = typename Sequential<Layers...>::template Chain<M, In>;

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In input) {
    const Index again = M::training ? padded(M::capacity * decltype(output(input))::size) : 0;
    return {.output = false, .scratch = again + Chain<M, In>::plan.peak};
  }

  template <class P, class X>
  void forward(P pass, X x, auto y) const {
    inner.forward(Chain<typename P::Mode, ShapeOf<X>>::within(pass, pass.scratch.begin()), x, y);
  }

  template <class P, class X>
  void backward(P pass, X x, auto /*y*/, auto dy, auto dx) const {
    const auto y = pass.scratch.tensor(ShapeOf<decltype(dy)>{}, dy.count);
    auto own = Chain<typename P::Mode, ShapeOf<X>>::within(pass, pass.scratch.begin());
    own.bindings.recomputing = true;
    inner.forward(own, x, y);
    inner.backward(own, x, y.as_const(), dy, dx);
  }
};

template <Layer... Layers>
Recompute(Recompute<Layers...>) -> Recompute<Recompute<Layers...>>;

}  // namespace tenon
