#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/data/image/image.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon {

/// Decodes a PNG, JPEG, BMP, GIF or WebP in memory, such as one from a TFRecord, to (height, width,
/// channels).
template <PixelValue T = std::uint8_t>
xt::xarray<T> decode_image(std::string_view bytes, const ImageOptions& options,
                           const ReadLimits& limits = {});

template <PixelValue T = std::uint8_t>
xt::xarray<T> decode_image(std::string_view bytes, Channels channels = Channels::rgb,
                           const ReadLimits& limits = {}) {
  return decode_image<T>(bytes, ImageOptions{.channels = channels}, limits);
}

/// Reads an image file, whose format is told by its content.
template <PixelValue T = std::uint8_t>
xt::xarray<T> read_image(const std::filesystem::path& path, const ImageOptions& options,
                         const ReadLimits& limits = {});

template <PixelValue T = std::uint8_t>
xt::xarray<T> read_image(const std::filesystem::path& path, Channels channels = Channels::rgb,
                         const ReadLimits& limits = {}) {
  return read_image<T>(path, ImageOptions{.channels = channels}, limits);
}

/// The narrowest type that `read_image` can deliver a file in without losing depth: uint8 or uint16.
TENON_LAZY_ENTRY DType image_dtype(const std::filesystem::path& path, const ReadLimits& limits = {});

/// How to read a mask.
struct MaskOptions {
  bool upright = true;  ///< Turns it as its own EXIF orientation says.
};

/// Decodes a lossless image in memory as class numbers: its palette's indices, or its levels of grey.
TENON_LAZY_ENTRY Mask decode_mask(std::string_view bytes, const MaskOptions& options,
                                  const ReadLimits& limits = {});

TENON_LAZY Mask decode_mask(std::string_view bytes, const ReadLimits& limits = {}) {
  return decode_mask(bytes, MaskOptions{}, limits);
}

TENON_LAZY_ENTRY Mask read_mask(const std::filesystem::path& path, const MaskOptions& options,
                                const ReadLimits& limits = {});

TENON_LAZY Mask read_mask(const std::filesystem::path& path, const ReadLimits& limits = {}) {
  return read_mask(path, MaskOptions{}, limits);
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/image/read.ipp"
#endif
