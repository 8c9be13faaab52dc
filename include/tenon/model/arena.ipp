#pragma once

#include "tenon/model/arena.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/core/system/machine.hpp"

namespace tenon::detail {

TENON_COLD inline std::string largest_layers(const Inventory& inventory, LayerCosts costs) {
  std::vector<std::size_t> sizes(inventory.layers.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = costs.weights(inventory.layers[i]) + costs.output(inventory.layers[i]) + 1;
  std::string lines;
  for (std::size_t shown = 0; shown < std::min<std::size_t>(5, sizes.size()); ++shown) {
    const auto largest = std::max_element(sizes.begin(), sizes.end());
    const LayerEntry& layer = inventory.layers[static_cast<std::size_t>(largest - sizes.begin())];
    lines += text("\n  ", layer.name, ": ", bytes_text(costs.weights(layer)),
                  " for weights and their state, ", bytes_text(costs.output(layer)), " of output");
    *largest = 0;
  }
  return lines;
}

TENON_COLD TENON_COMPILED Buffer allocate_for(const char* purpose, DeviceBase& device, std::size_t bytes,
                                              const Inventory& inventory, LayerCosts costs) {
  try {
    return device.allocate(bytes);
  } catch (const OutOfMemory& refusal) {
    throw OutOfMemory{text(purpose, " cannot fit on ", device.describe(), ": ", refusal.what(), " (",
                           bytes_text(refusal.needed), " and ", bytes_text(refusal.free),
                           "). The largest layers:", largest_layers(inventory, costs),
                           "\nUse a smaller Batch or a smaller network."),
                      refusal.needed, refusal.free};
  }
}

}  // namespace tenon::detail
