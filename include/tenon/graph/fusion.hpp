#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/fold_left.hpp>
#include <cstddef>
#include <utility>

#include "tenon/graph/chain.hpp"

// Fusion rewrites neighbours in a Sequential. A rule is an overload `fuse(A, B)`, found by argument-dependent
// lookup, that returns the LayerList to run instead. It must keep the weights and their order, and change no
// result beyond rounding. Rules live beside the layers that they concern.

namespace tenon::detail {

template <class L>
concept Nested = traits_of<L>.sequential;

template <class List, std::size_t... I>
constexpr auto take([[maybe_unused]] const List& list, std::index_sequence<I...> /*kept*/) {
  return hana::make_basic_tuple(hana::at_c<I>(list)...);
}

template <bool Fuse>
struct AppendLayer {
  template <class... Done, class L>
  constexpr auto operator()(const LayerList<Done...>& done, const L& next) const {
    if constexpr (Nested<L>) {
      return hana::fold_left(next.layers, done, *this);
    } else if constexpr (sizeof...(Done) == 0) {
      return LayerList<L>{next};
    } else if constexpr (Fuse && requires { fuse(hana::at_c<sizeof...(Done) - 1>(done), next); }) {
      // What a rule makes may fuse further with what stands before it.
      constexpr std::size_t last = sizeof...(Done) - 1;
      return hana::fold_left(fuse(hana::at_c<last>(done), next),
                             detail::take(done, std::make_index_sequence<last>{}), *this);
    } else {
      return hana::unpack(done, Append<L>{next});
    }
  }

 private:
  template <class L>
  struct Append {
    const L& next;
    constexpr auto operator()(const auto&... done) const { return hana::make_basic_tuple(done..., next); }
  };
};

/// The layers with nested Sequentials opened up.
template <class List>
constexpr auto flattened_layers(const List& layers) {
  return hana::fold_left(layers, LayerList<>{}, AppendLayer<false>{});
}

/// The layers that `Backend` runs for those written.
template <class Backend, class List>
constexpr auto fused(const List& layers) {
  return hana::fold_left(layers, LayerList<>{}, AppendLayer<Backend::fuses>{});
}

}  // namespace tenon::detail
