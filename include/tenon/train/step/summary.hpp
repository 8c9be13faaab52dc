#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tenon/core/system/machine.hpp"
#include "tenon/core/text_table.hpp"
#include "tenon/train/step/spec.hpp"

namespace tenon::detail {

TENON_LAZY TENON_COLD std::string layer_table(const Inventory& inventory, LayerCosts costs) {
  std::vector<TextRow> rows{
      {"Layer", "Output shape", "Parameters", "With their state", text("Output x ", costs.batch)}};
  for (const LayerEntry& layer : inventory.layers) {
    const bool weighted = layer.counts.parameters > 0;
    rows.push_back({layer.name, layer.output_shape, weighted ? count_text(layer.counts.parameters) : "",
                    weighted ? bytes_text(costs.weights(layer)) : "", bytes_text(costs.output(layer))});
  }
  return table_text(rows, 2);
}

TENON_LAZY TENON_COLD std::string memory_text(const StepSpec& spec, const ArenaLayout& layout,
                                              std::size_t arena_bytes) {
  const std::size_t gradients = layout.gradients.bytes + layout.staging.bytes;
  return text(
      count_text(spec.counts.parameters), " parameters. Planned memory ",
      bytes_text(spec.weight_bytes() + arena_bytes), ": weights ", bytes_text(spec.weight_bytes()),
      ", optimizer ", bytes_text(layout.slots.bytes), ", gradients ", bytes_text(gradients),
      ",\nactivations and batches ", bytes_text(layout.end() - layout.slots.bytes - gradients),
      ", workspace ", bytes_text(arena_bytes - layout.end()), ".\n",
      layout.slice < spec.capacity
          ? text("To meet the budget, each batch goes through ", layout.slice, " samples at a time.\n")
          : "",
      layout.recomputes ? "To meet the budget, some layers are computed again in the backward pass.\n" : "");
}

}  // namespace tenon::detail
