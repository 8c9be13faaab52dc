#pragma once

#include <cstddef>
#include <cstdlib>
#include <string>

#include "tenon/backend/observer.hpp"
#include "tenon/model/inventory.hpp"

// An observer sees layers after fusion. People know them by the names in the summary.

namespace tenon::detail {

struct NamedCall {
  std::string name;
  /// The first of its layers in the inventory.
  std::size_t layer = 0;
  /// It only holds other layers, as a Sequential does.
  bool wraps = false;
};

/// Fusion may move a layer past its neighbours, so a call is the part of its kind that is nearest to its
/// place.
TENON_COLD inline const Outline* nearest_part(const LayerCall& call, const Outline& part,
                                              const Outline* best) {
  const auto distance = [&](const Outline& other) {
    return std::abs(static_cast<int>(other.first_layer) - call.first);
  };
  if (part.kind == call.kind && (best == nullptr || distance(part) < distance(*best))) best = &part;
  for (const Outline& child : part.children) best = nearest_part(call, child, best);
  return best;
}

/// "dense_1", "dense + re_lu" for fused layers, or "concatenate_2" for a composite's own work.
TENON_COLD inline NamedCall name_of(const LayerCall& call, const Inventory& inventory) {
  if (call.layers == 0) return {std::string{call.kind}, inventory.layers.size()};
  auto first = static_cast<std::size_t>(call.first);
  const Outline* part = nearest_part(call, inventory.outline, nullptr);
  if (part != nullptr && part->merges()) return {part->name, part->first_layer};
  const bool wraps = part == nullptr || !part->children.empty();
  if (wraps && call.layers > 1) return {part != nullptr ? part->name : std::string{call.kind}, first, true};
  if (!wraps && call.layers == 1) first = part->first_layer;

  NamedCall named{inventory.layers.at(first).name, first};
  for (int i = 1; i < call.layers; ++i) named.name += " + " + inventory.layers.at(first + i).name;
  return named;
}

}  // namespace tenon::detail
