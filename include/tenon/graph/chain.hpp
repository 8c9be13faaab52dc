#pragma once

#include <array>
#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "tenon/graph/chain_plan.hpp"
#include "tenon/graph/layer.hpp"
#include "tenon/graph/pass.hpp"

namespace tenon::detail {

namespace hana = boost::hana;

template <class... Layers>
using LayerList = hana::basic_tuple<Layers...>;

template <std::size_t I, class List>
using TypeAt = std::remove_cvref_t<decltype(hana::at_c<I>(std::declval<List>()))>;

/// Shape inference, as a fold: the shapes so far, of which `Last` is a Misfit once a layer has refused.
template <class Last, class... Earlier>
struct Edges {
  using Output = Last;
  using List = hana::basic_tuple<Earlier..., Last>;

  template <class L>
  constexpr auto operator>>(std::type_identity<L> /*layer*/) const {
    if constexpr (is_misfit<Last>) {
      return *this;
    } else if constexpr (is_shape<OutputOf<L, Last>> || is_misfit<OutputOf<L, Last>>) {
      return Edges<OutputOf<L, Last>, Earlier..., Last>{};
    } else {
      return Edges<Misfit<AtPosition<sizeof...(Earlier)>, L, GivenInput<Last>, OutputOf<L, Last>>>{};
    }
  }
};

template <class In, class... Layers>
using EdgesOf = decltype((Edges<In>{} >> ... >> std::type_identity<Layers>{}));

/// Follows a layer's call, which `engine.announce()` came before. It tells an observer, or a backend that is
/// checking every layer, which one that was. `result` is the output, or the input's gradient.
template <class L, class In, class P>
void report_layer(const P& pass, bool backward, View<const typename P::Scalar> result) {
  constexpr int layers = counts_of<L, In>.layers;
  if constexpr (requires { pass.engine.after_layer(L::name, backward); }) {
    constexpr bool weighted = counts_of<L, In>.tensors > 0;
    pass.engine.after_layer(weighted ? std::string_view{pass.bindings.entries->layer} : L::name, backward);
  }
  if (pass.engine.observer != nullptr) [[unlikely]] {
    pass.engine.observer->end({L::name, backward, backward && !P::input_gradient ? nullptr : result.data,
                               result.extent(), result.stride, pass.bindings.layer, layers});
  }
}

/// Runs layers in a row, in the memory that `plan_chain` gives them.
template <class M, class In, class List, class Indices = void>
struct Chain;

template <class M, class In, class... Layers>
struct Chain<M, In, LayerList<Layers...>, void>
    : Chain<M, In, LayerList<Layers...>, std::index_sequence_for<Layers...>> {};

template <class M, class In, class... Layers, std::size_t... I>
struct Chain<M, In, LayerList<Layers...>, std::index_sequence<I...>> {
  using T = typename M::Scalar;
  static constexpr std::size_t size = sizeof...(Layers);

  template <std::size_t E>
  using Edge = TypeAt<E, typename EdgesOf<In, Layers...>::List>;

  /// What the layers before each edge hold.
  static constexpr std::array<LayerCounts, size + 1> before = [] {
    std::array<LayerCounts, size + 1> sums{LayerCounts{}, counts_of<Layers, Edge<I>>...};
    for (std::size_t i = 0; i < size; ++i) sums[i + 1] += sums[i];
    return sums;
  }();

  template <std::size_t E>
  static constexpr bool has_gradient = M::input_gradient || (M::learns && before[E].learners > 0);
  template <std::size_t N>
  using NodeMode = typename M::template WithInputGradient<has_gradient<N>>;

  static constexpr std::array<Index, size + 1> edge_sizes{M::capacity * In::size,
                                                          (M::capacity * Edge<I + 1>::size)...};
  static constexpr ChainPlan<size> plan =
      plan_chain<size>({Node{needs_of<Layers, NodeMode<I>, Edge<I>>, edge_sizes[I + 1], has_gradient<I + 1>,
                             has_gradient<I>}...},
                       M::sliced);

  static constexpr bool ends_in_affine = traits_of<TypeAt<size - 1, LayerList<Layers...>>>.affine;

  /// A pass whose saved tensors and scratch overlap, in an arena of at least `plan.peak` scalars.
  template <class P>
  static P within(P pass, T* arena, Index scalars = plan.peak) {
    constexpr Needs needs = plan.needs;
    pass.saved = {arena, needs.saved};
    pass.scratch = {arena + scalars - needs.scratch, needs.scratch};
    return pass;
  }

  template <class P, class X, class Y, class... Function>
  static void forward(const LayerList<Layers...>& layers, const P& pass, X x, Y y,
                      const Function&... function) {
    (forward_node<I>(hana::at_c<I>(layers), pass, x, y, function...), ...);
  }

  template <class P, class X, class Y, class Dy, class Dx>
  static void backward(const LayerList<Layers...>& layers, const P& pass, X x, Y y, Dy dy, Dx dx) {
    (backward_node<size - 1 - I, TypeAt<size - 1 - I, LayerList<Layers...>>>(layers, pass, x, y, dy, dx),
     ...);
  }

  template <class P, class Y>
  static void replay(const LayerList<Layers...>& layers, const P& pass, Y y) {
    constexpr std::size_t last = size - 1;
    hana::at_c<last>(layers).replay(node_pass<last, TypeAt<last, LayerList<Layers...>>>(pass, 0),
                                    Edge<last>{}, y);
  }

 private:
  static T* address(const auto& pass, Location location) {
    return location.region == Location::Region::saved ? pass.saved.begin() + location.offset
                                                      : pass.scratch.end() - location.offset;
  }

  /// The const_cast serves a reshape, whose output is the chain's input and is never written.
  template <class S>
  static Tensor<T, S> edge(Location location, const auto& pass, auto first, auto last) {
    if (location.region == Location::Region::input) return {const_cast<T*>(first.data), last.count};
    if (location.region != Location::Region::output) return {address(pass, location), last.count};
    return {const_cast<T*>(last.data), last.count, M::sliced ? last.stride : S::channels};
  }

  template <std::size_t N, class L>
  static auto node_pass(const auto& pass, Index depth) {
    constexpr Needs needs = needs_of<L, NodeMode<N>, Edge<N>>;
    constexpr LayerCounts earlier = before[N];
    constexpr Location saved = plan.node_saved[N];
    return pass.template child<NodeMode<N>>(earlier, {address(pass, saved), needs.saved},
                                            {pass.scratch.end() - depth, needs.scratch});
  }

  template <std::size_t N, class L>
  static void forward_node(const L& layer, const auto& pass, auto x, auto y,
                           [[maybe_unused]] const auto&... function) {
    const auto own = node_pass<N, L>(pass, plan.forward_scratch[N]);
    const auto input = edge<Edge<N>>(plan.values[N], pass, x, y).as_const();
    const auto output = edge<Edge<N + 1>>(plan.values[N + 1], pass, x, y);
    own.engine.announce();
    if constexpr (N + 1 == size) {
      layer.forward(own, input, output, function...);
    } else {
      layer.forward(own, input, output);
    }
    report_layer<L, Edge<N>>(own, false, output.view());
  }

  template <std::size_t N, class L>
  static void backward_node([[maybe_unused]] const LayerList<Layers...>& layers,
                            [[maybe_unused]] const auto& pass, [[maybe_unused]] auto x,
                            [[maybe_unused]] auto y, [[maybe_unused]] auto dy, [[maybe_unused]] auto dx) {
    if constexpr (has_gradient<N + 1>) {
      const auto own = node_pass<N, L>(pass, plan.backward_scratch[N]);
      const auto gradient = edge<Edge<N>>(plan.gradients[N], pass, dx, dy);
      own.engine.announce();
      auto input = edge<Edge<N>>(plan.values[N], pass, x, y);
      if constexpr (plan.replayed[N] > 0) {
        input = {pass.scratch.end() - plan.replayed[N], y.count};
        const auto& earlier = hana::at_c<N - 1>(layers);
        earlier.replay(node_pass<N - 1, TypeAt<N - 1, LayerList<Layers...>>>(pass, 0), Edge<N - 1>{}, input);
      }
      hana::at_c<N>(layers).backward(own, input.as_const(),
                                     edge<Edge<N + 1>>(plan.values[N + 1], pass, x, y).as_const(),
                                     edge<Edge<N + 1>>(plan.gradients[N + 1], pass, dx, dy), gradient);
      report_layer<L, Edge<N>>(own, true, gradient.view());
      if constexpr (requires { own.sink.complete(own.bindings.entries, 0); })
        own.sink.complete(own.bindings.entries, counts_of<L, Edge<N>>.tensors);
    }
  }
};

}  // namespace tenon::detail
