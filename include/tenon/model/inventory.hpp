#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/core/view.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon::detail {

/// Where one weight tensor lives. Trainable tensors come first, so an optimizer sees one run of memory.
struct WeightEntry {
  std::string layer;
  Parameter declared;
  std::vector<std::size_t> shape;
  Index offset = 0;
  /// A Predictor keeps it in the form that its layer's `prepare` asked for.
  bool prepared = false;

  [[nodiscard]] std::string name() const { return text(layer, '/', declared.name); }

  /// The tensor as a matrix, within any buffer that is laid out like the weights. A vector repeats as rows.
  template <class T>
  [[nodiscard]] View<T> in(T* buffer) const {
    return at(buffer + offset);
  }
  template <class T>
  [[nodiscard]] View<T> at(T* first) const {
    const auto columns = shape.end() - declared.column_axes;
    const auto cols =
        static_cast<Index>(std::accumulate(columns, shape.end(), std::size_t{1}, std::multiplies{}));
    return {first, declared.size() / cols, cols, columns != shape.begin() ? cols : 0};
  }
};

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
  std::vector<Outline> children{};

  [[nodiscard]] bool merges() const { return parallel || kind == "residual"; }
};

/// A network's layers and weights in order, with Keras's names: dense, dense_1, dense_2...
class Inventory {
 public:
  template <class Net, class In>
  Inventory(const Net& net, In input) : next_fixed_{counts_of<Net, In>.trainable} {
    Outline whole;
    add(net, input, 1, false, whole);
    outline = std::move(whole.children.front());
  }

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

  std::vector<LayerEntry> layers;
  std::vector<WeightEntry> weights;
  Outline outline;
  /// Some layer wants `fit` to measure its statistics after each epoch.
  bool wants_refreshing = false;

 private:
  /// `copies` is how many of the layer's samples one sample of the model makes: time steps, for instance.
  template <class L, class In>
  TENON_COLD void add(const L& layer, In input, Index copies, bool frozen, Outline& parent) {
    using Out = OutputOf<L, In>;
    Outline& part = add_part(parent, L::name, Out::extents, requires { layer.branches; });
    if constexpr (requires { layer.validate(); }) layer.validate();
    if constexpr (Composite<L, In>) {
      if constexpr (requires { L::samples_per_sample(input); }) copies *= L::samples_per_sample(input);
      layer.children(input, [&](const auto& child, auto child_input) {
        add(child, child_input, copies, frozen || Freezing<L>, part);
      });
    } else {
      if constexpr (requires { layer.wants_refreshing(); })
        wants_refreshing |= !frozen && layer.wants_refreshing();
      LayerCounts counted = counts_of<L, In>;
      if (frozen) counted.fixed += std::exchange(counted.trainable, 0), counted.mixes_samples = false;
      add_layer(part, Out::size * copies, counted);
      for (Parameter parameter : parameters_of(layer, input)) {
        if (frozen) parameter.trainable = false, parameter.penalty = {};
        add_weight(parameter);
      }
    }
  }

  TENON_COLD Outline& add_part(Outline& parent, std::string_view kind, std::span<const int> output,
                               bool parallel) {
    const int earlier = seen_[kind]++;
    return parent.children.emplace_back(Outline{
        kind, earlier > 0 ? text(kind, '_', earlier) : std::string{kind}, output, layers.size(), parallel});
  }

  TENON_COLD void add_layer(const Outline& part, Index size, LayerCounts counted) {
    layers.push_back({part.name, shape_text(part.output), size, counted});
  }

  TENON_COLD void add_weight(const Parameter& parameter) {
    Index& next = parameter.trainable ? next_trainable_ : next_fixed_;
    WeightEntry entry{layers.back().name, parameter, {}, next};
    for (const int extent : parameter.extents) {
      if (extent > 0) entry.shape.push_back(static_cast<std::size_t>(extent));
    }
    if (!(parameter.penalty.l1 >= 0 && parameter.penalty.l2 >= 0)) {
      fail(entry.name(), ": a penalty must not be negative");
    }
    weights.push_back(std::move(entry));
    next += aligned(parameter.size());
  }

  std::map<std::string_view, int> seen_;
  Index next_trainable_ = 0;
  Index next_fixed_;
};

}  // namespace tenon::detail
