#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/core/function_ref.hpp"
#include "tenon/core/scalars.hpp"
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
  TENON_COLD static SavedArray fetched(DType dtype, const std::vector<std::size_t>& shape, Fetch fetch) {
    return {dtype, shape, [fetch]() -> Reader {
              return [fetch, offset = std::size_t{0}](std::span<char> next) mutable {
                fetch(std::exchange(offset, offset + next.size()), next);
              };
            }};
  }
  /// An array in the host's memory, which it keeps alive if the pointer owns it.
  static SavedArray at(DType dtype, const std::vector<std::size_t>& shape,
                       const std::shared_ptr<const char>& values);
  /// An array that owns its values.
  static SavedArray of(DType dtype, const std::vector<std::size_t>& shape, std::string values);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t size_bytes() const { return size() * dtype.bytes; }
  /// All of it at once.
  [[nodiscard]] std::string bytes() const;

  /// Calls `visit(first, values)` for each chunk of a float32 or float64 array, converted to either.
  void each_chunk(DType as, detail::FunctionRef<void(std::size_t, detail::Scalars)> visit) const;
  template <std::floating_point T>
  void each_chunk(const auto& visit) const {
    each_chunk(dtype_of<T>(), [&](std::size_t first, detail::Scalars values) {
      visit(first, std::span<const T>{values.as<T>(), static_cast<std::size_t>(values.size())});
    });
  }

  /// Reads it through, and gives its first value that is not finite once it is converted.
  [[nodiscard]] std::optional<double> first_non_finite(DType as) const;
};

/// Arrays by name, in an order of their own.
using SavedArrays = std::vector<std::pair<std::string, SavedArray>>;

namespace detail {

/// It borrows the values.
TENON_LAZY_ENTRY SavedArrays viewed(const Weights<float>& weights);
TENON_LAZY_ENTRY SavedArrays viewed(const Weights<double>& weights);

}  // namespace detail
}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/core/saved_array.ipp"
#endif
