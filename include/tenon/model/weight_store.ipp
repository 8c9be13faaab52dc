#pragma once

#include "tenon/model/weight_store.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tenon/model/arena.hpp"
#include "tenon/model/device_tensor.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED std::shared_ptr<WeightStore> WeightStore::make(std::unique_ptr<DeviceBase> device,
                                                                         Inventory inventory,
                                                                         std::size_t scalar_bytes,
                                                                         Seed seed) {
  return std::make_shared<WeightStore>(std::move(device), std::move(inventory), scalar_bytes, seed);
}

TENON_COLD TENON_COMPILED WeightStore::WeightStore(std::unique_ptr<DeviceBase> chosen, Inventory&& listed,
                                                   std::size_t scalar_size, Seed given)
    : device{std::move(chosen)},
      inventory{std::move(listed)},
      scalar_bytes{scalar_size},
      seed{given},
      buffer_{allocate_for(
          "The weights", *device,
          static_cast<std::size_t>(inventory.total.trainable + inventory.total.fixed) * scalar_bytes,
          inventory, {scalar_bytes})} {
  draw_weights();
}

TENON_COLD TENON_COMPILED void WeightStore::draw_weights() const {
  const Random streams = Random{seed}.fork(0);
  for (std::uint64_t stream = 0; const WeightEntry& entry : inventory.weights) {
    const Parameter& declared = entry.declared;
    within_memory(text("The first draw of ", entry.name()),
                  static_cast<std::size_t>(declared.size()) * scalar_bytes, [&] {
                    const ScalarArray values{declared.size(), scalar_bytes};
                    initialize(values, entry.shape, declared.initializer, streams.fork(stream++));
                    for (int i = 0; i < declared.ones.count; ++i) values.set(declared.ones.first + i, 1);
                    device->copy(address(data(), entry), values.data(), values.size_bytes());
                  });
  }
}

TENON_COLD TENON_COMPILED bool WeightStore::all_of(const std::byte* first, Index count, Scalars window,
                                                   FunctionRef<bool(Index, double)> holds) const {
  for (Index done = 0; done < count; done += window.size()) {
    const Scalars chunk = window.slice(0, std::min(window.size(), count - done));
    device->copy(chunk.data(), first + static_cast<std::size_t>(done) * scalar_bytes, chunk.size_bytes());
    for (Index i = 0; i < chunk.size(); ++i) {
      if (!holds(done + i, chunk[i])) return false;
    }
  }
  return true;
}

TENON_COLD TENON_COMPILED SavedArrays WeightStore::arrays() const {
  SavedArrays all(inventory.weights.size());
  for (auto next = all.begin(); const WeightEntry& entry : inventory.weights) {
    const auto fetch = [this, first = address(data(), entry)](std::size_t offset, std::span<char> out) {
      device->copy(out.data(), first + offset, out.size());
    };
    *next++ = {entry.name(), SavedArray::fetched(dtype(), entry.shape, fetch)};
  }
  return all;
}

TENON_LAZY_ENTRY TENON_COLD void WeightStore::replace(const SavedArrays& sources) {
  std::vector<DeviceTensor> tensors;
  tensors.reserve(inventory.weights.size());
  for (const WeightEntry& entry : inventory.weights) {
    tensors.push_back(
        {entry.name(), dtype(), entry.shape, address(data(), entry),
         [this](void* to, const void* from, std::size_t bytes) { device->copy(to, from, bytes); }});
  }
  detail::replace(tensors, sources);
  ++revision;
}

TENON_LAZY_ENTRY TENON_COLD void WeightStore::replace(const Weights<float>& given) { replace(viewed(given)); }
TENON_LAZY_ENTRY TENON_COLD void WeightStore::replace(const Weights<double>& given) {
  replace(viewed(given));
}

}  // namespace tenon::detail
