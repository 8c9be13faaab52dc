#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/core/math.hpp"
#include "tenon/core/weights.hpp"

namespace tenon {

/// An array on its way between a device, a file and the host. Its values are fetched a chunk at a time when
/// they are wanted, so moving it takes next to no memory, however large it is.
struct SavedArray {
  static constexpr std::size_t chunk_bytes = std::size_t{256} << 10;

  /// Fills `next` with the bytes that follow those it gave before, which are whole values.
  using Reader = std::function<void(std::span<char> next)>;

  DType dtype;
  std::vector<std::size_t> shape;
  std::function<Reader()> open;

  /// An array from which `fetch(offset, out)` can take any run of bytes.
  template <class Fetch>
  TENON_COLD static SavedArray fetched(DType dtype, std::vector<std::size_t> shape, Fetch fetch) {
    return {dtype, std::move(shape), [fetch]() -> Reader {
              return [fetch, offset = std::size_t{0}](std::span<char> next) mutable {
                fetch(std::exchange(offset, offset + next.size()), next);
              };
            }};
  }

  /// An array in the host's memory, which it keeps alive if the pointer owns it.
  TENON_COLD static SavedArray at(DType dtype, std::vector<std::size_t> shape,
                                  const std::shared_ptr<const char>& values) {
    return fetched(dtype, std::move(shape), [values](std::size_t offset, std::span<char> out) {
      std::copy_n(values.get() + offset, out.size(), out.data());
    });
  }

  /// An array that owns its values.
  TENON_COLD static SavedArray of(DType dtype, std::vector<std::size_t> shape, std::string values) {
    const auto owned = std::make_shared<const std::string>(std::move(values));
    return at(dtype, std::move(shape), {owned, owned->data()});
  }

  [[nodiscard]] std::size_t size() const {
    std::size_t count = 1;
    for (const std::size_t extent : shape) count *= extent;
    return count;
  }
  [[nodiscard]] std::size_t size_bytes() const { return size() * dtype.bytes; }

  /// All of it at once.
  [[nodiscard]] TENON_COLD std::string bytes() const {
    std::string all(size_bytes(), '\0');
    open()(all);
    return all;
  }

  /// Calls `visit(first, values)` for each chunk of a float32 or float64 array, converted to T.
  template <std::floating_point T>
  void each_chunk(const std::function<void(std::size_t, std::span<const T>)>& visit) const {
    using Other = std::conditional_t<std::is_same_v<T, float>, double, float>;
    const Reader read = open();
    std::vector<T> values(std::min(size(), chunk_bytes / sizeof(T)));
    std::vector<Other> stored(dtype == dtype_of<T>() ? 0 : values.size());
    for (std::size_t first = 0; first < size(); first += values.size()) {
      const std::size_t count = std::min(values.size(), size() - first);
      void* const raw = stored.empty() ? static_cast<void*>(values.data()) : stored.data();
      read({static_cast<char*>(raw), count * dtype.bytes});
      if (!stored.empty()) std::copy_n(stored.begin(), count, values.begin());
      visit(first, {values.data(), count});
    }
  }

  /// Reads it through, and gives its first value that is not finite as a T.
  template <std::floating_point T>
  [[nodiscard]] std::optional<T> first_non_finite() const {
    std::optional<T> found;
    each_chunk<T>([&](std::size_t /*first*/, std::span<const T> values) {
      const auto bad = [](T value) { return !math::is_finite(value); };
      // Counting has no early exit, so it is vectorised.
      if (!found && std::count_if(values.begin(), values.end(), bad) > 0)
        found = *std::find_if(values.begin(), values.end(), bad);
    });
    return found;
  }
};

/// Arrays by name, in an order of their own.
using SavedArrays = std::vector<std::pair<std::string, SavedArray>>;

namespace detail {

/// It borrows the values.
template <std::floating_point T>
TENON_COLD SavedArrays viewed(const Weights<T>& weights) {
  SavedArrays arrays;
  for (const auto& [name, shape, values] : weights) {
    const SavedArray array = SavedArray::at(
        dtype_of<T>(), shape, {std::shared_ptr<void>{}, reinterpret_cast<const char*>(values.data())});
    if (values.size() != array.size())
      fail("the weight ", name, " must have ", array.size(), " values, not ", values.size());
    arrays.emplace_back(name, array);
  }
  return arrays;
}

}  // namespace detail
}  // namespace tenon
