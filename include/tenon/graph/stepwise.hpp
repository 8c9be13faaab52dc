#pragma once

#include <array>
#include <cstddef>

#include "tenon/graph/fusion.hpp"
#include "tenon/graph/layer.hpp"

// A network can run one time step at a time if, for as long as its tensors have a time axis, each layer says:
//
//     carried              it is recurrent, and keeps that many scalars for each sample from step to step
//     pixelwise            it treats each pixel, and so each step, alone
//     only_routes          it is a composite that passes tensors among its children, and adds or joins them
//     samples_per_sample   it folds time into the batch
//
// The time axis ends at a recurrent layer that returns only its last state. Any layer may follow that.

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
    if constexpr (requires { requires L::carried > 0; }) {
      carried[static_cast<std::size_t>(before)] = L::carried;
      return L::sequences;
    } else if constexpr (Nested<L> || requires { requires L::only_routes; }) {
      bool goes_on = true;
      layer.children(input, [&]<class Child, class ChildIn>(const Child& child, ChildIn child_input) {
        if (goes_on || !Nested<L>) goes_on = this->follow(child, child_input, before);
        before += counts_of<Child, ChildIn>.layers;
      });
      return goes_on;
    } else {
      constexpr bool pixelwise = requires { requires L::pixelwise && OutputOf<L, In>::rank > 1; };
      constexpr bool is_input = requires { typename L::Sample; };
      constexpr bool folds_time = requires { L::samples_per_sample(input); };
      if (!pixelwise && !is_input && !folds_time && refusal < 0) refusal = before;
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
