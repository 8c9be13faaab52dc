#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/allocate.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {

/// Pixels of shape (height, width, channels).
using Image = xt::xarray<std::uint8_t>;

/// A class for each pixel, of shape (height, width). It has its own type so that it is never interpolated.
struct Mask : xt::xarray<std::uint16_t> {
  Mask() = default;
  TENON_LAZY explicit Mask(xt::xarray<std::uint16_t> classes)
      : xt::xarray<std::uint16_t>(std::move(classes)) {}
};

struct Resolution {
  std::size_t height = 0;
  std::size_t width = 0;

  bool operator==(const Resolution&) const = default;
};

/// The channels to deliver. Each value but the first is their number.
enum class Channels : std::uint8_t { as_stored, grey, grey_alpha, rgb, rgba };

/// How to read an image.
struct ImageOptions {
  Channels channels = Channels::rgb;
  bool upright = true;         ///< Turns it as its EXIF orientation says, which is how viewers show it.
  bool allow_damaged = false;  ///< Reads a JPEG that has lost pixels, with grey or noise in their place.
};

/// What images are decoded to. Each uses its whole range, whatever the depth of the file.
template <class T>
concept PixelValue = std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>;

namespace detail {

/// The height, width and channels of a (height, width) or (height, width, channels) array.
struct ImageShape {
  Resolution size;
  std::size_t channels = 1;

  template <class Shape>
  static ImageShape of(const Shape& shape) {
    const std::size_t channels = shape.size() == 3 ? shape[2] : 1;
    if (shape.size() < 2 || shape.size() > 3 || shape[0] * shape[1] * channels == 0) {
      fail("expected an image of shape (height, width, channels), found ", shape_text(shape));
    }
    return {.size = {shape[0], shape[1]}, .channels = channels};
  }
};

/// An array of the rank and channels of `image`, in another size. Its values are not yet set.
template <Storable Out, class In>
xt::xarray<Out> allocate_like(const xt::xarray<In>& image, Resolution size) {
  Dims shape{size.height, size.width, ImageShape::of(image.shape()).channels};
  shape.resize(image.dimension());
  return allocate_array<Out>(shape);
}

inline void expect_pixels(const char* caller, Resolution size) {
  if (size.height == 0 || size.width == 0)
    fail(caller, ": expected a size of at least one pixel, found ", size.height, " by ", size.width);
}

}  // namespace detail
}  // namespace tenon
