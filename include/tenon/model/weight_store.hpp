#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "tenon/backend/concept.hpp"
#include "tenon/core/random.hpp"
#include "tenon/core/saved_array.hpp"
#include "tenon/core/system/machine.hpp"
#include "tenon/model/inventory.hpp"

namespace tenon::detail {

/// A model's weights on its device. A model and its trainers share it, so they may end in any order.
class WeightStore {
 public:
  /// Draws the initial weights.
  static std::shared_ptr<WeightStore> make(std::unique_ptr<DeviceBase> device, Inventory inventory,
                                           std::size_t scalar_bytes, Seed seed);
  template <Backend B>
  static std::shared_ptr<WeightStore> make(const B& policy, Inventory inventory, Seed seed) {
    return make(std::unique_ptr<DeviceBase>{new typename B::Device{policy}}, std::move(inventory),
                sizeof(typename B::Scalar), seed);
  }
  WeightStore(std::unique_ptr<DeviceBase> chosen, Inventory&& listed, std::size_t scalar_size, Seed given);

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(buffer_.data());
  }
  [[nodiscard]] std::size_t size_bytes() const { return buffer_.size(); }
  [[nodiscard]] DType dtype() const { return {'f', scalar_bytes}; }
  /// One tensor's place in a buffer that is laid out like the weights.
  [[nodiscard]] std::byte* address(std::byte* buffer, const WeightEntry& entry) const {
    return buffer + static_cast<std::size_t>(entry.offset) * scalar_bytes;
  }

  /// A copy of the tensors of such a buffer.
  template <class T>
  [[nodiscard]] TENON_COLD Weights<T> read(const T* buffer, bool only_trainable = false) const {
    Weights<T> tensors;
    for (const WeightEntry& entry : inventory.weights) {
      if (only_trainable && !entry.declared.trainable) continue;
      const auto size = static_cast<std::size_t>(entry.declared.size());
      std::vector<T> values = within_memory(text("A copy of ", entry.name()), size * sizeof(T),
                                            [&] { return std::vector<T>(size); });
      device->copy(values.data(), buffer + entry.offset, size * sizeof(T));
      tensors.push_back({entry.name(), entry.shape, std::move(values)});
    }
    return tensors;
  }

  /// Whether `holds(index, value)` for each of `count` scalars on the device. They come through `window`.
  bool all_of(const std::byte* first, Index count, Scalars window,
              FunctionRef<bool(Index, double)> holds) const;

  /// The weights in layer order, with no copy made. They read from this store, which must outlive them.
  [[nodiscard]] SavedArrays arrays() const;
  /// Takes float32 or float64 arrays, each of which is read twice. Checks all before it writes any.
  TENON_LAZY_ENTRY void replace(const SavedArrays& sources);
  TENON_LAZY_ENTRY void replace(const Weights<float>& given);
  TENON_LAZY_ENTRY void replace(const Weights<double>& given);

  const std::unique_ptr<DeviceBase> device;
  const Inventory inventory;
  const std::size_t scalar_bytes;
  const Seed seed;
  /// Grows with every change to the weights.
  std::uint64_t revision = 1;
  /// Its model is gone, or has been assigned another's weights.
  bool abandoned = false;

 private:
  void draw_weights() const;

  Buffer buffer_;
};

/// The device of a store that was made for B.
template <Backend B>
typename B::Device& device_of(const WeightStore& store) {
  return static_cast<typename B::Device&>(*store.device);
}

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/model/weight_store.ipp"
#endif
