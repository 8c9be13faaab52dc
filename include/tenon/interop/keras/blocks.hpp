#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "tenon/core/saved_array.hpp"

namespace tenon::detail::keras {

/// An array that is made only while it is read. `block(first)` gives one or more of its values from `first`
/// on.
inline SavedArray in_blocks(std::vector<std::size_t> shape,
                            const std::function<std::vector<float>(std::size_t first)>& block) {
  const auto open = [block]() -> SavedArray::Reader {
    return [block, held = std::vector<float>{}, first = std::size_t{0},
            used = std::size_t{0}](std::span<char> next) mutable {
      while (!next.empty()) {
        if (used == held.size()) held = block(first += std::exchange(used, 0));
        const auto taken =
            std::span{held}.subspan(used, std::min(held.size() - used, next.size() / sizeof(float)));
        std::copy_n(reinterpret_cast<const char*>(taken.data()), taken.size_bytes(), next.data());
        next = next.subspan(taken.size_bytes());
        used += taken.size();
      }
    };
  };
  return {dtype_of<float>(), std::move(shape), open};
}

/// An array that is held whole while it is read, so that `change` can rework it.
inline SavedArray reworked(const SavedArray& array, const std::function<void(std::vector<float>&)>& change) {
  return in_blocks(array.shape, [array, change](std::size_t /*first*/) {
    std::vector<float> values(array.size());
    array.each_chunk<float>(
        [&](std::size_t first, std::span<const float> chunk) { std::ranges::copy(chunk, &values[first]); });
    change(values);
    return values;
  });
}

}  // namespace tenon::detail::keras
