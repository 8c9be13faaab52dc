#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "tenon/core/dtype.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon::detail {

using Dims = std::vector<std::size_t>;

/// The product of the extents, refused if its size in bytes could overflow.
inline std::size_t element_count(const Dims& shape) {
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max() / 16;
  std::size_t count = 1;
  bool empty = false;
  for (const std::size_t extent : shape) {
    if (extent > most / count) fail("the shape ", shape_text(shape), " is too large to exist");
    count *= std::max<std::size_t>(extent, 1);
    empty = empty || extent == 0;
  }
  return empty ? 0 : count;
}

/// An array whose values are not yet set.
template <Storable T>
xt::xarray<T> allocate_array(const Dims& shape, const ReadLimits& limits = {}) {
  check_limit(element_count(shape) * sizeof(T), "bytes", limits.array_bytes, "array_bytes");
  auto array = xt::xarray<T>::from_shape(shape);
  // Faulting in 4 KiB pages would take longer than reading the file that fills them.
  os::prefer_huge_pages(array.data(), array.size() * sizeof(T));
  return array;
}

/// Readies `row` for the next values. Its memory serves again, unless the user has taken or reshaped it.
template <Storable T>
std::span<T> reuse_row(xt::xarray<T>& row, std::span<const std::size_t> shape,
                       const ReadLimits& limits = {}) {
  if (!std::ranges::equal(row.shape(), shape) || row.storage().size() != xt::compute_size(row.shape()))
    row = allocate_array<T>({shape.begin(), shape.end()}, limits);
  return {row.data(), row.size()};
}

}  // namespace tenon::detail
