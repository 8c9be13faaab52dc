#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/channels.hpp"
#include "tenon/data/image/antialias.hpp"
#include "tenon/data/image/crop.hpp"
#include "tenon/data/image/image.hpp"

// Pixel centres lie at half-integers, as in `tf.image.resize`.

namespace tenon {

/// The first two are `tf.image.resize`'s. The antialiased ones are Pillow's, and so torchvision's.
enum class Interpolation : std::uint8_t { bilinear, nearest, antialiased_bilinear, antialiased_bicubic };

/// A size that keeps an image's proportions, given by the length of its shorter side.
struct ShorterSide {
  std::size_t pixels = 0;

  /// The longer side is rounded down, as in torchvision's `Resize`.
  [[nodiscard]] constexpr Resolution of(Resolution image) const {
    const std::size_t shorter = std::min(image.height, image.width);
    return {image.height * pixels / shorter, image.width * pixels / shorter};
  }
};

namespace detail {

/// The two source positions that one output position mixes.
struct Blend {
  std::size_t low;
  std::size_t high;
  float share;  ///< Of `high`.
};

TENON_LAZY std::vector<Blend> blends(std::size_t from, std::size_t to) {
  std::vector<Blend> all(to);
  for (std::size_t i = 0; i < to; ++i) {
    const std::size_t centre = ((2 * i) + 1) * from;  // In units of 1 / (2 * to), so that it is exact.
    const std::size_t past_first = std::max(centre, to) - to;
    const std::size_t low = past_first / (2 * to);
    const float share = static_cast<float>(past_first % (2 * to)) / static_cast<float>(2 * to);
    all[i] = {.low = low, .high = std::min(low + 1, from - 1), .share = share};
  }
  return all;
}

inline float mix(float low, float high, float share) { return low + ((high - low) * share); }

TENON_LAZY inline void blend_line(const float* line, const std::vector<Blend>& columns,
                                  std::size_t channel_count, float* blended) {
  with_channel_count(channel_count, [&](auto channels) {
    float* out = blended;
    for (const Blend column : columns) {
      const float* const low = line + (column.low * channels);
      const float* const high = line + (column.high * channels);
      for (std::size_t c = 0; c < channels; ++c) out[c] = mix(low[c], high[c], column.share);
      out += channels;
    }
  });
}

template <Storable T>
xt::xarray<float> resize_bilinear(const xt::xarray<T>& image, Resolution size) {
  const auto [from, channels] = ImageShape::of(image.shape());
  expect_pixels("resize", size);
  auto result = allocate_like<float>(image, size);
  float* out = result.data();
  const std::vector<Blend> columns = blends(from.width, size.width);
  // Whole lines are converted and mixed first, which vectorises.
  std::vector<float> line(from.width * channels);
  for (const Blend row : blends(from.height, size.height)) {
    const T* upper = image.data() + (row.low * line.size());
    const T* lower = image.data() + (row.high * line.size());
    std::transform(upper, upper + line.size(), lower, line.begin(), [=](T low, T high) {
      return mix(static_cast<float>(low), static_cast<float>(high), row.share);
    });
    blend_line(line.data(), columns, channels, out);
    out += size.width * channels;
  }
  return result;
}

/// Where a centre falls on a border between pixels, TensorFlow's rounding in float32 picks the side.
TENON_LAZY std::vector<std::size_t> nearest_positions(std::size_t from, std::size_t to) {
  const float scale = static_cast<float>(from) / static_cast<float>(to);
  std::vector<std::size_t> all(to);
  for (std::size_t i = 0; i < to; ++i)
    all[i] = std::min(static_cast<std::size_t>((static_cast<float>(i) + 0.5F) * scale), from - 1);
  return all;
}

template <Storable Out, Storable In>
xt::xarray<Out> resize_nearest(const xt::xarray<In>& image, Resolution size) {
  const ImageShape from = ImageShape::of(image.shape());
  expect_pixels("resize", size);
  auto result = allocate_like<Out>(image, size);
  const std::vector<std::size_t> columns = nearest_positions(from.size.width, size.width);
  auto line = allocate_array<In>({size.width, from.channels});
  with_channel_count(from.channels, [&](auto channels) {
    Out* out = result.data();
    for (const std::size_t y : nearest_positions(from.size.height, size.height)) {
      const In* const row = image.data() + (y * from.size.width * channels);
      In* next = line.data();
      for (const std::size_t x : columns) {
        std::memcpy(next, row + (x * channels), channels * sizeof(In));
        next += channels;
      }
      out = std::transform(line.data(), next, out, [](In value) { return static_cast<Out>(value); });
    }
  });
  return result;
}

}  // namespace detail

/// Resizes an image of shape (height, width, channels). Only antialiasing of bytes rounds the result.
template <Storable T>
xt::xarray<float> resize(const xt::xarray<T>& image, Resolution size, Interpolation method) {
  if (method == Interpolation::bilinear) return detail::resize_bilinear(image, size);
  if (method == Interpolation::nearest) return detail::resize_nearest<float>(image, size);
  return detail::resize_antialiased(
      image, size,
      method == Interpolation::antialiased_bicubic ? detail::cubic_kernel : detail::triangle_kernel);
}

/// Bilinear. Unlike a default argument, it does not make a program compile the other methods.
template <Storable T>
xt::xarray<float> resize(const xt::xarray<T>& image, Resolution size) {
  return detail::resize_bilinear(image, size);
}

template <Storable T>
xt::xarray<float> resize(const xt::xarray<T>& image, ShorterSide side,
                         Interpolation method = Interpolation::bilinear) {
  return resize(image, side.of(detail::ImageShape::of(image.shape()).size), method);
}

#if defined(TENON_PRECOMPILED)
extern template xt::xarray<float> resize<std::uint8_t>(const xt::xarray<std::uint8_t>&, Resolution);
extern template xt::xarray<float> resize<std::uint8_t>(const xt::xarray<std::uint8_t>&, Resolution,
                                                       Interpolation);
extern template xt::xarray<float> resize<float>(const xt::xarray<float>&, Resolution);
extern template xt::xarray<float> resize<float>(const xt::xarray<float>&, Resolution, Interpolation);
#endif

/// Resizes a mask by nearest neighbour, so that it holds no class that it did not hold before.
TENON_LAZY_ENTRY Mask resize(const Mask& mask, Resolution size);

TENON_LAZY Mask resize(const Mask& mask, ShorterSide side) {
  return resize(mask, side.of(detail::ImageShape::of(mask.shape()).size));
}

/// Blending classes 11 and 13 would invent class 12, so a mask takes no choice of interpolation.
Mask resize(const Mask& mask, Resolution size, Interpolation method) = delete;
Mask resize(const Mask& mask, ShorterSide side, Interpolation method) = delete;

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/image/resize.ipp"
#endif
