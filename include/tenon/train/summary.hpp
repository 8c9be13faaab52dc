#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tenon/core/system/machine.hpp"
#include "tenon/core/text_table.hpp"
#include "tenon/model/arena.hpp"

namespace tenon::detail {

TENON_COLD inline std::string layer_table(const Inventory& inventory, LayerCosts costs) {
  std::vector<TextRow> rows{
      {"Layer", "Output shape", "Parameters", "With their state", text("Output x ", costs.batch)}};
  for (const LayerEntry& layer : inventory.layers) {
    const bool weighted = layer.counts.parameters > 0;
    rows.push_back({layer.name, layer.output_shape, weighted ? count_text(layer.counts.parameters) : "",
                    weighted ? bytes_text(costs.weights(layer)) : "", bytes_text(costs.output(layer))});
  }
  return table_text(rows, 2);
}

template <class Plan>
TENON_COLD std::string summary_of(const Inventory& inventory, std::size_t arena_bytes) {
  using M = typename Plan::Model;
  const std::size_t gradients = Plan::gradients.bytes + Plan::staging.bytes;
  const std::size_t workspace = arena_bytes - Plan::activations.end();
  return text(
      layer_table(inventory, Plan::costs), count_text(M::parameter_count), " parameters. Planned memory ",
      bytes_text(M::weight_bytes + arena_bytes), ": weights ", bytes_text(M::weight_bytes), ", optimizer ",
      bytes_text(Plan::slots.bytes), ", gradients ", bytes_text(gradients), ",\nactivations and batches ",
      bytes_text(Plan::activations.end() - Plan::slots.bytes - gradients), ", workspace ",
      bytes_text(workspace), ".\n",
      Plan::piece < Plan::capacity
          ? text("To meet the budget, each batch goes through ", Plan::piece, " samples at a time.\n")
          : "",
      Plan::recomputes ? "To meet the budget, some layers are computed again in the backward pass.\n" : "");
}

}  // namespace tenon::detail
