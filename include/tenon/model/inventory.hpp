#pragma once

#include <cstddef>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/graph/layer.hpp"
#include "tenon/graph/weight_entry.hpp"

namespace tenon::detail {

struct LayerEntry {
  std::string name;
  std::string output_shape;
  /// Scalars in the output, for each sample of the model's input.
  Index output_size = 0;
  LayerCounts counts;
};

/// How the layers nest. One without children is a layer of the inventory.
struct Outline {
  std::string_view kind;
  std::string name;
  std::span<const int> output;
  std::size_t first_layer = 0;
  /// Each child reads the same input.
  bool parallel = false;
  std::list<Outline> children{};

  [[nodiscard]] bool merges() const { return parallel || kind == "residual"; }
};

/// A network's layers and weights in order, with Keras's names: dense, dense_1, dense_2...
class Inventory {
 public:
  template <class Net, class In>
  Inventory(const Net& net, In input) : Inventory{counts_of<Net, In>} {
    add(net, input, {});
  }
  Inventory(const Inventory&) = default;
  Inventory(Inventory&& other) noexcept;
  Inventory& operator=(const Inventory&) = delete;
  ~Inventory();

  /// Calls `visit(layer index, entry)` for each tensor that a layer may update by itself in training.
  void each_statistic(const auto& visit) const {
    auto next = weights.begin();
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const LayerCounts& counted = layers[i].counts;
      for (const auto end = next + counted.tensors; next != end; ++next) {
        if (!next->declared.trainable && (counted.mixes_samples || counted.trainable > 0)) visit(i, *next);
      }
    }
  }

  LayerCounts total;
  std::vector<LayerEntry> layers;
  std::vector<WeightEntry> weights;
  Outline outline;
  /// Some layer wants `fit` to measure its statistics after each epoch.
  bool wants_refreshing = false;

 private:
  /// What surrounds a layer.
  struct Context {
    Outline* parent = nullptr;
    /// How many of the layer's samples one sample of the model makes: time steps, for instance.
    Index copies = 1;
    bool frozen = false;
  };

  explicit Inventory(const LayerCounts& whole);

  template <class L, class In>
  TENON_COLD void add(const L& layer, In input, Context around) {
    using Out = OutputOf<L, In>;
    constexpr LayerTraits traits = traits_of<L>;
    detail::validate(layer);
    around.parent = add_part(around.parent, L::name, Out::extents, traits.parallel);
    if constexpr (Composite<L, In>) {
      around.copies *= samples_per_sample<L, In>;
      around.frozen |= traits.freezes;
      layer.children(input, Adder{*this, around});
    } else {
      if constexpr (requires { layer.wants_refreshing(); })
        wants_refreshing |= !around.frozen && layer.wants_refreshing();
      add_layer(around, Out::size, counts_of<L, In>, parameters_of(layer, input));
    }
  }

  /// Not a lambda, so that all composites share the code for a kind of child.
  struct Adder {
    Inventory& inventory;
    const Context& around;

    void operator()(const auto& child, auto input) const { inventory.add(child, input, around); }
  };

  Outline* add_part(Outline* parent, std::string_view kind, std::span<const int> output, bool parallel);
  void add_layer(const Context& around, Index output_size, LayerCounts counted,
                 std::span<const Parameter> parameters);

  /// The kinds of part so far, and how many there are of each.
  std::vector<std::string> kinds_;
  std::vector<std::size_t> seen_;
  std::size_t next_layer_ = 0;
  std::size_t next_weight_ = 0;
  Index next_trainable_ = 0;
  Index next_fixed_;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/model/inventory.ipp"
#endif
