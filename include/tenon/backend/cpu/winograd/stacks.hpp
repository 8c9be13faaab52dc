#pragma once

#include <algorithm>

#include "tenon/backend/cpu/winograd/transform.hpp"

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// One matrix for each point of the transform, with padding that keeps the points out of each other's cache
/// sets.
struct Stack {
  float* data;
  Index rows;
  Index cols;
  /// Laid out as panels, for the right side of a product.
  bool packed = false;

  /// Enough for either layout. With the narrowest vectors, a panel is less than a row's unit of 16.
  static constexpr Index floats(Index points, Index rows, Index cols) {
    return points * ((rows * (round_up(cols, std::max<Index>(panel_cols, 16)) + 16)) | 16);
  }

  [[nodiscard]] constexpr Index row_stride() const { return packed ? panel_cols : round_up(cols, 16) | 16; }
  [[nodiscard]] constexpr Index point_stride() const {
    return (rows * (packed ? round_up(cols, panel_cols) : row_stride())) | 16;
  }
  [[nodiscard]] float* at(Index point, Index row = 0, Index col = 0) const {
    return data + point * point_stride() + row * row_stride() + (packed ? col * rows : col);
  }
  [[nodiscard]] Spread spread(Index row = 0, Index col = 0) const {
    return {at(0, row, col), point_stride(), packed ? rows * panel_cols : panel_cols};
  }
};

/// Some tiles of an image that will be wanted next, each of this many lines.
struct NextTiles {
  const Tiling& tiling;
  View<const float> image;
  Range tiles;
  int lines;
};

/// c = a * b at every point, with a transposed if asked. The next tiles are fetched meanwhile.
void multiply_stacks(int points, Stack a, bool transposed, Stack b, Stack c, Index rows, Index depth,
                     bool accumulate, const NextTiles& next_first, const NextTiles& next_second);

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE

#if !defined(TENON_PRECOMPILED)
#include "tenon/backend/cpu/winograd/stacks.ipp"
#endif
