#pragma once

#include <cstddef>

#include "tenon/backend/base.hpp"
#include "tenon/model/inventory.hpp"

namespace tenon::detail {

/// A run of bytes within an arena.
struct Region {
  std::size_t offset = 0;
  std::size_t bytes = 0;

  [[nodiscard]] constexpr std::size_t end() const { return offset + bytes; }

  /// The next region, for `count` values of this size, rounded up to whole cache lines.
  [[nodiscard]] constexpr Region then(Index count, std::size_t value_bytes) const {
    return {end(), static_cast<std::size_t>(round_up(count * static_cast<Index>(value_bytes), 64))};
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
Buffer allocate_for(const char* purpose, DeviceBase& device, std::size_t bytes, const Inventory& inventory,
                    LayerCosts costs);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/model/arena.ipp"
#endif
