#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "tenon/interop/keras/describe_layer.hpp"

namespace tenon::detail::keras {

/// Walks a network in the order of its inventory, and opens it up into Parts.
class Describer {
 public:
  template <class M>
  static Blueprint run(const M& model) {
    Blueprint whole{"model", sizes<typename M::InputShape>(), {}};
    Describer{model.store()->inventory}.add(model.net(), typename M::InputShape{}, whole.parts);
    return whole;
  }

 private:
  explicit Describer(const Inventory& inventory) : inventory_{inventory} {}

  template <class S>
  static Sizes sizes() {
    return Sizes(S::extents.begin(), S::extents.end());
  }

  template <class L>
  static constexpr bool is_chain = L::name == "sequential" || L::name == "repeat" || L::name == "recompute" ||
                                   L::name == "frozen" || L::name == "time_distributed";

  template <class L, class In>
  void add(const L& given, In input, Parts& parts) {
    using Out = OutputOf<L, In>;
    if constexpr (L::name == "input" || L::name == "skip") {
      ++layers_;
    } else if constexpr (requires { keras::describe(given); }) {
      add_layer(keras::describe(given), sizes<Out>(), counts_of<L, In>, parts);
    } else if constexpr (is_chain<L>) {
      const Part outer = around_;
      around_.frozen |= Freezing<L>;
      if constexpr (L::name == "time_distributed") around_.steps.push_back(In::extents[0]);
      given.children(input, [&](const auto& child, auto own) { this->add(child, own, parts); });
      around_ = outer;
    } else if constexpr (L::name == "residual" || L::name == "add" || L::name == "multiply" ||
                         L::name == "concatenate") {
      Part merge = placed(layer(L::name == "multiply"      ? "Multiply"
                                : L::name == "concatenate" ? "Concatenate"
                                                           : "Add"),
                          sizes<Out>());
      given.children(
          input, [&](const auto& child, auto own) { this->add(child, own, merge.branches.emplace_back()); });
      if constexpr (L::name == "residual") finish_residual(merge, given.scale);
      parts.push_back(std::move(merge));
    } else {
      add_layer(layer(std::string{L::name}), sizes<Out>(), counts_of<L, In>, parts);
    }
  }

  [[nodiscard]] Part placed(Part part, const Sizes& output) const {
    part.output = output;
    part.steps = around_.steps;
    part.frozen = around_.frozen;
    return part;
  }

  void add_layer(Part part, const Sizes& output, const LayerCounts& held, Parts& parts) {
    if (part.kind == "Reshape") part.settings["target_shape"] = output;
    if (part.kind == "SpatialDropout") part.kind += text(output.size() - 1, 'D');
    part.name = inventory_.layers[std::exchange(layers_, layers_ + held.layers)].name;
    part.weight_count = static_cast<std::size_t>(held.tensors);
    part.first_weight = std::exchange(weights_, weights_ + part.weight_count);
    parts.push_back(placed(std::move(part), output));
  }

  /// The shortcut comes first, as in Keras's own networks.
  void finish_residual(Part& merge, float scale) const {
    if (scale != 1) merge.branches[0].push_back(placed(describe(Rescaling{scale}), merge.output));
    merge.branches.resize(2);
    std::swap(merge.branches[0], merge.branches[1]);
  }

  const Inventory& inventory_;
  Part around_{.kind = ""};
  std::size_t layers_ = 0;
  std::size_t weights_ = 0;
};

}  // namespace tenon::detail::keras
