#pragma once

#include <cstddef>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/interop/keras/describe_layer.hpp"
#include "tenon/interop/keras/description.hpp"

namespace tenon::detail::keras {

/// The walk over a network's types, which is all that a program compiles for its own network.
class Describer {
 public:
  template <class M>
  static void run(const M& model, NetworkVisitor& visitor) {
    visitor.input(M::InputShape::extents);
    Describer{model.store()->inventory, visitor}.add(model.net(), typename M::InputShape{});
  }

 private:
  Describer(const Inventory& inventory, NetworkVisitor& visitor) : inventory_{inventory}, visitor_{visitor} {}

  template <class L>
  static constexpr bool is_chain = L::name == "sequential" || L::name == "repeat" || L::name == "recompute" ||
                                   L::name == "frozen" || L::name == "time_distributed";

  template <class L, class In>
  void add(const L& given, In input) {
    using Out = OutputOf<L, In>;
    if constexpr (L::name == "input" || L::name == "skip") {
      ++layers_;
    } else if constexpr (is_chain<L>) {
      visitor_.begin_chain(traits_of<L>.freezes, L::name == "time_distributed" ? In::extents[0] : 0);
      given.children(input, [&](const auto& child, auto own) { this->add(child, own); });
      visitor_.end();
    } else if constexpr (L::name == "residual") {
      visitor_.begin_residual(given.scale, Out::extents);
      add_branches(given, input);
    } else if constexpr (L::name == "add" || L::name == "multiply" || L::name == "concatenate") {
      visitor_.begin_merge(L::name == "add"        ? "Add"
                           : L::name == "multiply" ? "Multiply"
                                                   : "Concatenate",
                           Out::extents);
      add_branches(given, input);
    } else {
      add_layer(given, Out::extents, counts_of<L, In>);
    }
  }

  void add_branches(const auto& merge, auto input) {
    merge.children(input, [&](const auto& child, auto own) {
      visitor_.begin_branch();
      this->add(child, own);
      visitor_.end();
    });
    visitor_.end();
  }

  /// A layer that Keras lacks goes by its own name.
  template <class L>
  TENON_COLD void add_layer(const L& given, NetworkVisitor::Extents output, const LayerCounts& held) {
    const auto& name = inventory_.layers[std::exchange(layers_, layers_ + held.layers)].name;
    if constexpr (requires { keras::describe(given); }) {
      visitor_.layer(keras::describe(given), name, output, held.tensors);
    } else {
      visitor_.layer({L::name}, name, output, held.tensors);
    }
  }

  const Inventory& inventory_;
  NetworkVisitor& visitor_;
  std::size_t layers_ = 0;
};

/// A `NetworkWalk` that borrows the model.
auto walk_of(const auto& model) {
  return [&model](NetworkVisitor& visitor) { Describer::run(model, visitor); };
}

}  // namespace tenon::detail::keras
