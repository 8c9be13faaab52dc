#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/random.hpp"
#include "tenon/core/weights.hpp"
#include "tenon/model/arena.hpp"
#include "tenon/model/device_tensor.hpp"
#include "tenon/model/inventory.hpp"

namespace tenon::detail {

/// A model's weights on its device. A model and its trainers share it, so they may end in any order.
template <Backend B>
class WeightStore {
  using T = typename B::Scalar;

 public:
  WeightStore(const B& chosen, Inventory listed, std::size_t bytes, Seed given)
      : policy{chosen},
        device{chosen},
        inventory{std::move(listed)},
        seed{given},
        buffer_{allocate_for("The weights", device, bytes, inventory, {sizeof(T)})} {
    const Random streams = Random{seed}.fork(0);
    for (std::size_t i = 0; i < inventory.weights.size(); ++i) {
      const WeightEntry& entry = inventory.weights[i];
      const auto size = static_cast<std::size_t>(entry.declared.size());
      within_memory("The first draw of " + entry.name(), size * sizeof(T), [&] {
        std::vector<T> values(size);
        initialize(std::span{values}, entry.shape, entry.declared.initializer, streams.fork(i));
        std::fill_n(values.begin() + entry.declared.ones.first, entry.declared.ones.count, T{1});
        device.copy(data() + entry.offset, values.data(), size * sizeof(T));
      });
    }
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(buffer_.data()); }

  /// A copy of the tensors of a buffer that is laid out like the weights.
  [[nodiscard]] TENON_COLD Weights<T> read(const T* buffer, bool only_trainable = false) {
    Weights<T> tensors;
    for (const WeightEntry& entry : inventory.weights) {
      if (only_trainable && !entry.declared.trainable) continue;
      const auto size = static_cast<std::size_t>(entry.declared.size());
      std::vector<T> values =
          within_memory("A copy of " + entry.name(), size * sizeof(T), [&] { return std::vector<T>(size); });
      device.copy(values.data(), buffer + entry.offset, size * sizeof(T));
      tensors.push_back({entry.name(), entry.shape, std::move(values)});
    }
    return tensors;
  }

  /// The weights in layer order, with no copy made. They read from this store, which must outlive them.
  [[nodiscard]] SavedArrays arrays() { return saved(tensors()); }

  /// Takes float32 or float64 arrays, each of which is read twice. Checks all before it writes any.
  TENON_COLD void replace(const SavedArrays& sources) {
    detail::replace(tensors(), sources);
    ++revision;
  }

  template <class U>
  TENON_COLD void replace(const Weights<U>& given) {
    replace(viewed(given));
  }

  const B policy;
  typename B::Device device;
  const Inventory inventory;
  const Seed seed;
  /// Grows with every change to the weights.
  std::uint64_t revision = 1;
  /// Its model is gone, or has been assigned another's weights.
  bool abandoned = false;

 private:
  TENON_COLD std::vector<DeviceTensor> tensors() {
    std::vector<DeviceTensor> all;
    all.reserve(inventory.weights.size());
    for (const WeightEntry& entry : inventory.weights) {
      all.push_back(
          {entry.name(), dtype_of<T>(), entry.shape, reinterpret_cast<std::byte*>(data() + entry.offset),
           [this](void* to, const void* from, std::size_t bytes) { device.copy(to, from, bytes); }});
    }
    return all;
  }

  typename B::Device::Buffer buffer_;
};

}  // namespace tenon::detail
