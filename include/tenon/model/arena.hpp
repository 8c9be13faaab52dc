#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "tenon/backend/concept.hpp"
#include "tenon/core/system/machine.hpp"
#include "tenon/model/inventory.hpp"

namespace tenon::detail {

/// A run of bytes within an arena.
struct Region {
  std::size_t offset = 0;
  std::size_t bytes = 0;

  [[nodiscard]] constexpr std::size_t end() const { return offset + bytes; }

  /// The next region, for `count` values of T, rounded up to whole cache lines.
  template <class T>
  [[nodiscard]] constexpr Region then(Index count) const {
    return {end(), static_cast<std::size_t>(round_up(count * static_cast<Index>(sizeof(T)), 64))};
  }

  template <class T>
  [[nodiscard]] T* in(std::byte* arena) const {
    return reinterpret_cast<T*>(arena + offset);
  }
};

/// What a run keeps for each layer.
struct LayerCosts {
  std::size_t scalar_bytes = 0;
  /// Copies of each trainable weight: the weight, the optimizer's slots and a retained gradient.
  Index copies = 1;
  Index batch = 0;

  [[nodiscard]] std::size_t weights(const LayerEntry& layer) const {
    return static_cast<std::size_t>(layer.counts.trainable * copies + layer.counts.fixed) * scalar_bytes;
  }
  [[nodiscard]] std::size_t output(const LayerEntry& layer) const {
    return static_cast<std::size_t>(layer.output_size * batch) * scalar_bytes;
  }
};

/// Allocates, or says what did not fit and which layers are to blame.
TENON_COLD auto allocate_for(const char* purpose, auto& device, std::size_t bytes, const Inventory& inventory,
                             LayerCosts costs) {
  try {
    return device.allocate(bytes);
  } catch (const OutOfMemory& refusal) {
    std::vector<const LayerEntry*> layers;
    layers.reserve(inventory.layers.size());
    for (const LayerEntry& layer : inventory.layers) layers.push_back(&layer);
    std::string message =
        text(purpose, " cannot fit on ", device.describe(), ": ", refusal.what(), " (",
             bytes_text(refusal.needed), " and ", bytes_text(refusal.free), "). The largest layers:");
    for (int shown = 0; shown < 5 && !layers.empty(); ++shown) {
      const auto largest = std::max_element(layers.begin(), layers.end(), [&](auto* left, auto* right) {
        return costs.weights(*left) + costs.output(*left) < costs.weights(*right) + costs.output(*right);
      });
      message += text("\n  ", (*largest)->name, ": ", bytes_text(costs.weights(**largest)),
                      " for weights and their state, ", bytes_text(costs.output(**largest)), " of output");
      layers.erase(largest);
    }
    throw OutOfMemory{message + "\nUse a smaller Batch or a smaller network.", refusal.needed, refusal.free};
  }
}

}  // namespace tenon::detail
