#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "tenon/graph/chain.hpp"
#include "tenon/graph/fusion.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {

/// Layers applied one after another. It is a layer itself, so it nests; a whole network starts with an Input.
template <Layer... Layers>
struct Sequential {
  static_assert(sizeof...(Layers) > 0, "A Sequential needs at least one layer.");

  static constexpr std::string_view name = "sequential";
  static constexpr LayerTraits traits{.sequential = true};

  detail::LayerList<Layers...> layers;

  constexpr Sequential() : layers{Layers{}...} {}
  constexpr explicit Sequential(const Layers&... given) : layers{given...} {}

  template <class In>
  static constexpr auto output(In /*input*/) {
    return typename detail::EdgesOf<In, Layers...>::Output{};
  }

  template <class In, class Visitor>
  constexpr void children(In /*input*/, Visitor visit) const {
    visit_each<typename detail::EdgesOf<In, Layers...>::List>(visit, std::index_sequence_for<Layers...>{});
  }

  /// The plan and the code for running these layers in mode M.
  template <class M, class In>
  using Chain = detail::Chain<M, In, decltype(detail::fused<typename M::Backend>(layers))>;

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    return Chain<M, In>::plan.needs;
  }

  /// A `function` goes to the last layer's epilogue, if the chain `ends_in_affine`.
  template <class P, class X>
  void forward(const P& pass, X x, auto y, const auto&... function) const {
    Chain<typename P::Mode, ShapeOf<X>>::forward(detail::fused<typename P::Backend>(layers), pass, x, y,
                                                 function...);
  }

  template <class P, class X>
  void backward(const P& pass, X x, auto y, auto dy, auto dx) const {
    Chain<typename P::Mode, ShapeOf<X>>::backward(detail::fused<typename P::Backend>(layers), pass, x, y, dy,
                                                  dx);
  }

  template <class P, class In>
  void replay(const P& pass, In /*input*/, auto y) const {
    Chain<typename P::Mode, In>::replay(detail::fused<typename P::Backend>(layers), pass, y);
  }

 private:
  template <class Shapes, class Visitor, std::size_t... I>
  constexpr void visit_each(Visitor& visit, std::index_sequence<I...> /*layers*/) const {
    (visit(boost::hana::at_c<I>(layers), detail::TypeAt<I, Shapes>{}), ...);
  }
};

}  // namespace tenon
