#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "tenon/compose/sequential.hpp"
#include "tenon/layers/reshape.hpp"
#include "tenon/layers/softmax.hpp"

// What models and trainers need to know of a whole network.

namespace tenon::detail {

template <class Net>
using LayersOf = decltype(flattened_layers(Net{}.layers));

template <class List>
inline constexpr std::size_t length = 0;
template <class... Layers>
inline constexpr std::size_t length<LayerList<Layers...>> = sizeof...(Layers);

template <class Net>
using LastLayer = TypeAt<length<LayersOf<Net>> - 1, LayersOf<Net>>;

template <class Net>
concept Network = Nested<Net> && requires { typename TypeAt<0, LayersOf<Net>>::Sample; };

template <class Net>
using InputOf = typename TypeAt<0, LayersOf<Net>>::Sample;

template <class Net>
inline constexpr bool shapes_fit = is_shape<OutputOf<Net, InputOf<Net>>>;

/// A network whose shapes do not fit is reported once, and then replaced so that no other error follows.
template <class Net>
constexpr auto checked(const Net& net) {
  if constexpr (shapes_fit<Net>) {
    return net;
  } else {
    return Sequential<Input<1>>{};
  }
}

template <bool Drop, class Net>
constexpr auto without_last_layer(const Net& net) {
  if constexpr (Drop) {
    return hana::unpack(
        detail::take(flattened_layers(net.layers), std::make_index_sequence<length<LayersOf<Net>> - 1>{}),
        []<class... Layers>(const Layers&... layers) { return Sequential<Layers...>{layers...}; });
  } else {
    return net;
  }
}

/// If the network's input is token numbers, how many tokens there are. Otherwise 0.
template <class Net>
consteval Index vocabulary_of() {
  constexpr LayerCounts whole = counts_of<Net, InputOf<Net>>;
  if constexpr (whole.embeddings > 0) {
    static_assert(whole.embeddings == 1 && whole.layers_before_embedding == 1,
                  "An Embedding must come straight after the Input, where its tokens can be checked.");
  }
  return whole.vocabulary;
}

/// A whole network's pass. Its plan lets saved tensors and scratch overlap, in `arena_size` scalars.
template <class Net, class M, bool Tight = false>
struct Root {
  using T = typename M::Scalar;
  using Chain = typename Net::template Chain<M, InputOf<Net>>;
  static constexpr Index arena_size = Tight ? Chain::plan.peak : Chain::plan.preferred;

  template <class Sink = NoGradients>
  static Pass<M, Sink> pass(typename M::Backend::Engine& engine, Bindings<T> bindings, T* arena,
                            Sink sink = {}) {
    return Chain::within(Pass<M, Sink>{{}, engine, bindings, sink, {}, {}}, arena, arena_size);
  }
};

}  // namespace tenon::detail
