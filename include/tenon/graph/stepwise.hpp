#pragma once

#include <array>
#include <cstddef>

#include "tenon/graph/fusion.hpp"
#include "tenon/graph/layer.hpp"

// A network can run one time step at a time if, for as long as its tensors have a time axis, each layer's
// traits have `carried`, `pixelwise`, `only_routes` or `folds_time`. Any layer may follow the end of that
// axis.

namespace tenon::detail {

template <std::size_t Layers>
struct Timeline {
  /// For each layer of the network, its state for one sample.
  std::array<Index, Layers> carried{};
  /// The first layer that needs a whole sequence, or -1.
  int refusal = -1;

  /// Follows the time axis through a layer that comes after `before` others. True if the axis goes on.
  template <class L, class In>
  constexpr bool follow(const L& layer, In input, int before = 0) {
    constexpr LayerTraits traits = traits_of<L>;
    if constexpr (traits.carried > 0) {
      carried[static_cast<std::size_t>(before)] = traits.carried;
      return !traits.ends_sequence;
    } else if constexpr (traits.sequential || traits.only_routes) {
      bool goes_on = true;
      layer.children(input, [&]<class Child, class ChildIn>(const Child& child, ChildIn child_input) {
        if (goes_on || !Nested<L>) goes_on = this->follow(child, child_input, before);
        before += counts_of<Child, ChildIn>.layers;
      });
      return goes_on;
    } else {
      constexpr bool pixelwise = traits.pixelwise && OutputOf<L, In>::rank > 1;
      constexpr bool is_input = requires { typename L::Sample; };
      if (!pixelwise && !is_input && !traits.folds_time && refusal < 0) refusal = before;
      return true;
    }
  }
};

template <class Net, class In>
inline constexpr auto timeline = [] {
  Timeline<counts_of<Net, In>.layers> found;
  found.follow(Net{}, In{});
  return found;
}();

}  // namespace tenon::detail
