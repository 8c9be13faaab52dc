#pragma once

#include "tenon/model/inventory.hpp"

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "tenon/core/error.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED Inventory::Inventory(const LayerCounts& whole)
    : total{whole},
      layers(static_cast<std::size_t>(whole.layers)),
      weights(static_cast<std::size_t>(whole.tensors)),
      next_fixed_{whole.trainable} {}
TENON_COMPILED Inventory::Inventory(Inventory&& other) noexcept = default;
TENON_COMPILED Inventory::~Inventory() = default;

TENON_COLD TENON_COMPILED Outline* Inventory::add_part(Outline* parent, std::string_view kind,
                                                       std::span<const int> output, bool parallel) {
  std::size_t known = 0;
  while (known < kinds_.size() && kinds_[known] != kind) ++known;
  if (known == kinds_.size()) kinds_.push_back(text(kind)), seen_.push_back(0);
  const std::size_t earlier = seen_[known]++;
  Outline& part = parent != nullptr ? parent->children.emplace_back() : outline;
  part.kind = kind;
  part.name = earlier > 0 ? text(kind, '_', earlier) : text(kind);
  part.output = output;
  part.first_layer = next_layer_;
  part.parallel = parallel;
  return &part;
}

TENON_COLD TENON_COMPILED void Inventory::add_layer(const Context& around, Index output_size,
                                                    LayerCounts counted,
                                                    std::span<const Parameter> parameters) {
  const Outline& part = *around.parent;
  if (around.frozen) counted.fixed += std::exchange(counted.trainable, 0), counted.mixes_samples = false;
  layers[next_layer_++] = {part.name, shape_text(part.output), output_size * around.copies, counted};
  for (Parameter parameter : parameters) {
    if (around.frozen) parameter.trainable = false, parameter.penalty = {};
    Index& next = parameter.trainable ? next_trainable_ : next_fixed_;
    weights.at(next_weight_++) = {part.name, parameter, next};
    next += aligned(parameter.size());
  }
}

}  // namespace tenon::detail
