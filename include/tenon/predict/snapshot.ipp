#pragma once

#include "tenon/predict/snapshot.hpp"

#include <cstddef>
#include <memory>
#include <utility>

#include "tenon/model/arena.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED PlacedWeights::PlacedWeights(std::unique_ptr<DeviceBase> device,
                                                       const WeightStore& original, std::size_t bytes)
    : inventory{original.inventory},
      scalar_bytes_{original.scalar_bytes},
      device_{std::move(device)},
      buffer_{allocate_for("A Predictor's weights", *device_, bytes, inventory, {scalar_bytes_})} {}

TENON_COMPILED PlacedWeights::~PlacedWeights() = default;

TENON_COLD TENON_COMPILED std::byte* PlacedWeights::place_prepared(int tensor, Index scalars) {
  WeightEntry& entry = inventory.weights[static_cast<std::size_t>(tensor)];
  entry.prepared = true;
  return place(entry, scalars);
}

TENON_COLD TENON_COMPILED void PlacedWeights::place_rest(const WeightStore& original) {
  for (WeightEntry& entry : inventory.weights) {
    if (entry.prepared) continue;
    const std::byte* const from = original.address(original.data(), entry);
    const Index size = entry.declared.size();
    original.device->copy(place(entry, size), from, static_cast<std::size_t>(size) * scalar_bytes_);
  }
}

TENON_COLD TENON_COMPILED std::byte* PlacedWeights::place(WeightEntry& entry, Index scalars) {
  entry.offset = std::exchange(used_, used_ + aligned(scalars));
  return data() + static_cast<std::size_t>(entry.offset) * scalar_bytes_;
}

}  // namespace tenon::detail
