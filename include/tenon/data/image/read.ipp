#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/data/image/codecs/encoded.hpp"
#include "tenon/data/image/orientation.hpp"
#include "tenon/data/image/read.hpp"

namespace tenon {

template <PixelValue T>
xt::xarray<T> decode_image(std::string_view bytes, const ImageOptions& options, const ReadLimits& limits) {
  const detail::EncodedImage<> image{bytes, limits};
  return detail::turned_upright(image.colours<T>(options), options.upright ? image.header().orientation : 1);
}

template <PixelValue T>
xt::xarray<T> read_image(const std::filesystem::path& path, const ImageOptions& options,
                         const ReadLimits& limits) {
  return detail::with_image_file(
      path, [&](std::string_view bytes) { return decode_image<T>(bytes, options, limits); });
}

#if defined(TENON_PRECOMPILED)
template xt::xarray<std::uint8_t> decode_image<std::uint8_t>(std::string_view, const ImageOptions&,
                                                             const ReadLimits&);
template xt::xarray<std::uint16_t> decode_image<std::uint16_t>(std::string_view, const ImageOptions&,
                                                               const ReadLimits&);
template xt::xarray<std::uint8_t> read_image<std::uint8_t>(const std::filesystem::path&, const ImageOptions&,
                                                           const ReadLimits&);
template xt::xarray<std::uint16_t> read_image<std::uint16_t>(const std::filesystem::path&,
                                                             const ImageOptions&, const ReadLimits&);
#endif

TENON_LAZY_ENTRY DType image_dtype(const std::filesystem::path& path, const ReadLimits& limits) {
  return detail::with_image_file(path, [&](std::string_view bytes) {
    const bool deep = detail::EncodedImage<>{bytes, limits}.header().bits == 16;
    return deep ? dtype_of<std::uint16_t>() : dtype_of<std::uint8_t>();
  });
}

TENON_LAZY_ENTRY Mask decode_mask(std::string_view bytes, const MaskOptions& options,
                                  const ReadLimits& limits) {
  const detail::EncodedImage<> mask{bytes, limits};
  return Mask{detail::turned_upright(mask.classes(), options.upright ? mask.header().orientation : 1)};
}

TENON_LAZY_ENTRY Mask read_mask(const std::filesystem::path& path, const MaskOptions& options,
                                const ReadLimits& limits) {
  return detail::with_image_file(path,
                                 [&](std::string_view bytes) { return decode_mask(bytes, options, limits); });
}

}  // namespace tenon
