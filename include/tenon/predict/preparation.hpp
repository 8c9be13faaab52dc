#pragma once

#include <cstddef>
#include <type_traits>

#include "tenon/compose/sequential.hpp"
#include "tenon/graph/layer.hpp"

// Work that depends on the weights alone, a Predictor does once. A layer asks for it with
//
//     constexpr void prepare(std::type_identity<Layer>, In, keep) const;
//
// and finds the result in place of the parameter. The first argument keeps a derived layer, which may read
// its weights differently, from inheriting the request.

namespace tenon::detail {

/// One of a layer's parameters, kept in another form.
struct Preparation {
  int first_tensor = 0;
  int parameter = 0;
  Index replaces = 0;
  Index scalars = 0;
};

/// What a layer's `prepare` is given.
template <class B, class Visitor>
struct Keep {
  using Backend = B;
  int first_tensor;
  Index capacity;
  Visitor& visit;

  /// `make(pass)` fills `pass.saved` with `scalars` values, which replace the `size` of parameter n.
  constexpr void derived(int n, Index size, Index scalars, const auto& make) const {
    visit(Preparation{first_tensor, n, size, scalars}, make);
  }

  /// Forward only hands `pass.kernel(n)` to a product or a convolution of this geometry.
  template <class G>
  constexpr void kernel(int n, G geometry) const {
    derived(n, G::value().patch_size() * G::value().out_channels, B::prepared_scalars(geometry, capacity),
            [this, n](const auto& pass) {
              pass.engine.prepare(G{}, capacity, pass.weight(n), pass.saved.begin());
            });
  }
};

/// Calls `visit(Preparation, make)` for the requests of the layers that B runs, which are the fused ones.
template <class B, class L, class In, class Visitor>
constexpr void for_each_preparation(const L& layer, In input, Index capacity, const Visitor& visit,
                                    int first_tensor = 0) {
  capacity *= samples_per_sample<L, In>;
  const auto descend = [&]<class Child, class ChildIn>(const Child& child, ChildIn child_input) {
    constexpr int tensors = counts_of<Child, ChildIn>.tensors;
    if constexpr (tensors > 0)
      detail::for_each_preparation<B>(child, child_input, capacity, visit, first_tensor);
    first_tensor += tensors;
  };
  using Keeper = Keep<B, const Visitor>;
  if constexpr (requires(Keeper keep) { layer.prepare(std::type_identity<L>{}, input, keep); }) {
    layer.prepare(std::type_identity<L>{}, input, Keeper{first_tensor, capacity, visit});
  } else if constexpr (Nested<L>) {
    hana::unpack(fused<B>(layer.layers), []<class... Fused>(const Fused&... layers) {
      return Sequential<Fused...>{layers...};
    }).children(input, descend);
  } else if constexpr (Composite<L, In>) {
    layer.children(input, descend);
  }
}

/// The size of all the weights, once they are prepared.
template <class B, class Net, class In>
consteval Index prepared_scalars(Index capacity) {
  Index total = counts_of<Net, In>.trainable + counts_of<Net, In>.fixed;
  if constexpr (Preparing<B>) {
    for_each_preparation<B>(Net{}, In{}, capacity, [&](Preparation wanted, const auto& /*make*/) {
      total += aligned(wanted.scalars) - aligned(wanted.replaces);
    });
  }
  return total;
}

}  // namespace tenon::detail
