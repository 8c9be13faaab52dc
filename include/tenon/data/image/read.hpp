#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "tenon/core/dtype.hpp"
#include "tenon/data/image/encoded.hpp"
#include "tenon/data/image/image.hpp"
#include "tenon/data/image/orientation.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon {

/// Decodes a PNG, JPEG, BMP, GIF or WebP in memory, such as one from a TFRecord, to (height, width,
/// channels).
template <PixelValue T = std::uint8_t>
xt::xarray<T> decode_image(std::string_view bytes, const ImageOptions& options,
                           const ReadLimits& limits = {}) {
  const detail::EncodedImage image{bytes, limits};
  return detail::turned_upright(image.colours<T>(options), options.upright ? image.header().orientation : 1);
}

template <PixelValue T = std::uint8_t>
xt::xarray<T> decode_image(std::string_view bytes, Channels channels = Channels::rgb,
                           const ReadLimits& limits = {}) {
  return decode_image<T>(bytes, ImageOptions{.channels = channels}, limits);
}

/// Reads an image file, whose format is told by its content.
template <PixelValue T = std::uint8_t>
xt::xarray<T> read_image(const std::filesystem::path& path, const ImageOptions& options,
                         const ReadLimits& limits = {}) {
  return detail::with_image_file(
      path, [&](std::string_view bytes) { return decode_image<T>(bytes, options, limits); });
}

template <PixelValue T = std::uint8_t>
xt::xarray<T> read_image(const std::filesystem::path& path, Channels channels = Channels::rgb,
                         const ReadLimits& limits = {}) {
  return read_image<T>(path, ImageOptions{.channels = channels}, limits);
}

/// The narrowest type that `read_image` can deliver a file in without losing depth: uint8 or uint16.
inline DType image_dtype(const std::filesystem::path& path, const ReadLimits& limits = {}) {
  return detail::with_image_file(path, [&](std::string_view bytes) {
    const bool deep = detail::EncodedImage{bytes, limits}.header().bits == 16;
    return deep ? dtype_of<std::uint16_t>() : dtype_of<std::uint8_t>();
  });
}

/// How to read a mask.
struct MaskOptions {
  bool upright = true;  ///< Turns it as its own EXIF orientation says.
};

/// Decodes a lossless image in memory as class numbers: its palette's indices, or its levels of grey.
inline Mask decode_mask(std::string_view bytes, const MaskOptions& options, const ReadLimits& limits = {}) {
  const detail::EncodedImage mask{bytes, limits};
  return Mask{detail::turned_upright(mask.classes(), options.upright ? mask.header().orientation : 1)};
}

inline Mask decode_mask(std::string_view bytes, const ReadLimits& limits = {}) {
  return decode_mask(bytes, MaskOptions{}, limits);
}

inline Mask read_mask(const std::filesystem::path& path, const MaskOptions& options,
                      const ReadLimits& limits = {}) {
  return detail::with_image_file(path,
                                 [&](std::string_view bytes) { return decode_mask(bytes, options, limits); });
}

inline Mask read_mask(const std::filesystem::path& path, const ReadLimits& limits = {}) {
  return read_mask(path, MaskOptions{}, limits);
}

}  // namespace tenon
