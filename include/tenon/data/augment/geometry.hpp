#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tenon/core/error.hpp"
#include "tenon/data/augment/raster.hpp"
#include "tenon/data/channels.hpp"

// Steps that move pixels. They work on any type, so that a mask can follow its image.

namespace tenon {
namespace detail {

template <class T>
void mirror_rows(T* values, const Raster& size) {
  with_channel_count(size.channels, [&](auto channels) {
    T* row = values;
    for (std::size_t y = 0; y < size.height; ++y, row += size.row()) {
      for (T *left = row, *right = row + size.row() - channels; left < right;
           left += channels, right -= channels) {
        std::swap_ranges(left, left + channels, right);
      }
    }
  });
}

#if defined(TENON_PRECOMPILED)
extern template void mirror_rows(float*, const Raster&);
extern template void mirror_rows(std::uint8_t*, const Raster&);
extern template void mirror_rows(std::uint16_t*, const Raster&);
#endif

void reverse_rows(void* values, std::size_t height, std::size_t row_bytes);

}  // namespace detail

/// Mirrors half of the images from left to right.
struct RandomFlipLeftRight {
  static constexpr bool moves_pixels = true;

  template <class T>
  void operator()(NdBuffer<T>& image, Random random) const {
    const detail::Raster size{image.shape()};
    if (random.below(0, 2) != 0) detail::mirror_rows(image.data(), size);
  }
};

/// Turns half of the images upside down.
struct RandomFlipUpDown {
  static constexpr bool moves_pixels = true;

  template <class T>
  void operator()(NdBuffer<T>& image, Random random) const {
    const detail::Raster size{image.shape()};
    if (random.below(0, 2) != 0) detail::reverse_rows(image.data(), size.height, size.row() * sizeof(T));
  }
};

/// Cuts out a rectangle, at any place where it fits.
struct RandomCrop {
  static constexpr bool moves_pixels = true;

  std::size_t height = 0;
  std::size_t width = 0;

  template <class T>
  void operator()(NdBuffer<T>& image, Random random) const {
    const detail::Raster size{image.shape()};
    if (height == 0 || width == 0 || height > size.height || width > size.width) {
      detail::fail("RandomCrop: cannot cut (", height, ", ", width, ") from ",
                   detail::shape_text(image.shape()));
    }
    const std::size_t top = random.below(0, size.height - height + 1);
    const std::size_t left = random.below(1, size.width - width + 1);
    const std::size_t row = width * size.channels;
    NdBuffer<T> cropped{image.shape().row().row().stacked(width).stacked(height)};
    for (std::size_t y = 0; y < height; ++y) {
      std::copy_n(image.data() + (top + y) * size.row() + left * size.channels, row,
                  cropped.data() + y * row);
    }
    image = std::move(cropped);
  }
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/augment/geometry.ipp"
#endif
