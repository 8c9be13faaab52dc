#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/image.hpp"

namespace tenon {
namespace detail {

/// The part of one axis that a centred window shares with an image.
struct CentredSpan {
  std::size_t in_image = 0;
  std::size_t in_window = 0;
  std::size_t length;

  CentredSpan(std::size_t image, std::size_t window) : length{std::min(image, window)} {
    const std::size_t spare = std::max(image, window) - length;
    if (window > image) {
      in_window = spare / 2;
    } else {
      in_image = (spare / 2) + (spare % 4 == 3 ? 1 : 0);  // Python rounds a half to the even side.
    }
  }
};

}  // namespace detail

/// The middle of an image, placed as by torchvision's `CenterCrop`, which pads a smaller image with zeros.
template <Storable T>
xt::xarray<T> center_crop(const xt::xarray<T>& image, Resolution size) {
  detail::expect_pixels("center_crop", size);
  const auto [from, channels] = detail::ImageShape::of(image.shape());
  const detail::CentredSpan rows{from.height, size.height}, columns{from.width, size.width};
  auto result = detail::allocate_like<T>(image, size);
  if (Resolution{rows.length, columns.length} != size) std::fill_n(result.data(), result.size(), T{});
  for (std::size_t y = 0; y < rows.length; ++y) {
    std::copy_n(image.data() + ((((rows.in_image + y) * from.width) + columns.in_image) * channels),
                columns.length * channels,
                result.data() + ((((rows.in_window + y) * size.width) + columns.in_window) * channels));
  }
  return result;
}

/// The middle of a mask. A smaller mask is refused, since padding would label pixels as class 0.
TENON_LAZY Mask center_crop(const Mask& mask, Resolution size) {
  const Resolution from = detail::ImageShape::of(mask.shape()).size;
  if (from.height < size.height || from.width < size.width) {
    detail::fail("center_crop: expected a mask of at least ", size.height, " by ", size.width, ", found ",
                 from.height, " by ", from.width);
  }
  return Mask{center_crop<std::uint16_t>(mask, size)};
}

}  // namespace tenon
