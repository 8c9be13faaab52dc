#pragma once

#include <string_view>

#include "tenon/graph/layer.hpp"

namespace tenon {

/// A layer or block that does not learn: it has no gradients and no optimizer state, and its BatchNorm uses
/// the moving statistics. If nothing before it learns either, backward stops short of it and it saves
/// nothing. Its weights keep their names.
template <Layer Inner>
struct Frozen {
  static constexpr std::string_view name = "frozen";
  static constexpr LayerTraits traits{.only_routes = true, .freezes = true};

  Inner inner{};

  static constexpr auto output(auto input) { return Inner::output(input); }
  constexpr void children(auto input, auto visit) const { visit(inner, input); }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    Needs all = detail::needs_of<Inner, typename M::AsFrozen, In>;
    all.replays = false;
    return all;
  }

  void forward(auto pass, auto x, auto y) const { inner.forward(frozen(pass), x, y); }
  void backward(auto pass, auto x, auto y, auto dy, auto dx) const {
    inner.backward(frozen(pass), x, y, dy, dx);
  }

 private:
  template <class P>
  static auto frozen(const P& pass) {
    return pass.template child<typename P::AsFrozen>({}, pass.saved, pass.scratch);
  }
};

template <Layer Inner>
Frozen(Inner) -> Frozen<Inner>;
template <Layer Inner>
Frozen(Frozen<Inner>) -> Frozen<Frozen<Inner>>;

}  // namespace tenon
