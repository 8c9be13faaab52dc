#pragma once

#include <spng.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <new>
#include <span>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/image/write.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/handle.hpp"

namespace tenon {
namespace detail {

TENON_LAZY spng_ihdr png_header(const ArrayRef& pixels) {
  constexpr std::array<std::uint8_t, 4> colour_types{
      SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, SPNG_COLOR_TYPE_TRUECOLOR,
      SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
  const auto [size, channels] = ImageShape::of(pixels.shape());
  if (channels > colour_types.size()) fail("expected 1 to 4 channels, found ", channels);
  if (pixels.dtype().kind != 'u' || pixels.dtype().bytes > 2)
    fail("expected uint8 or uint16 pixels, found ", pixels.dtype().name());
  spng_ihdr header{};
  header.height = convert_exactly<std::uint32_t>(size.height, 0);
  header.width = convert_exactly<std::uint32_t>(size.width, 1);
  header.bit_depth = static_cast<std::uint8_t>(8 * pixels.dtype().bytes);
  header.color_type = colour_types[channels - 1];
  return header;
}

TENON_LAZY std::string encode_png(const ArrayRef& pixels, spng_plte* palette) {
  const auto check = [](int status) {
    if (status != 0) fail("cannot encode the PNG: ", spng_strerror(status));
  };
  spng_ihdr header = png_header(pixels);
  if (palette != nullptr) header.color_type = SPNG_COLOR_TYPE_INDEXED;
  const CHandle<spng_ctx, spng_ctx_free> context{spng_ctx_new(SPNG_CTX_ENCODER)};
  if (!context) throw std::bad_alloc{};
  check(spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1));
  check(spng_set_ihdr(context.get(), &header));
  if (palette != nullptr) check(spng_set_plte(context.get(), palette));
  check(spng_encode_image(context.get(), pixels.bytes().data(), pixels.bytes().size(), SPNG_FMT_PNG,
                          SPNG_ENCODE_FINALIZE));
  std::size_t size = 0;
  int status = 0;
  const CHandle<void, ::free> encoded{spng_get_png_buffer(context.get(), &size, &status)};
  check(status);
  return {static_cast<const char*>(encoded.get()), size};
}

template <class Encode>
void write_encoded(const std::filesystem::path& path, Encode encode) {
  AtomicFile file{path};
  file.write(located(path.string(), encode));
  file.commit();
}

}  // namespace detail

TENON_LAZY_ENTRY std::string encode_png(const ArrayRef& pixels) {
  return detail::encode_png(pixels, nullptr);
}

TENON_LAZY_ENTRY std::string encode_png(const Mask& mask, std::span<const Colour> palette) {
  spng_plte colours{};
  if (palette.size() > std::size(colours.entries))
    detail::fail("expected at most 256 colours, found ", palette.size());
  for (const Colour& colour : palette)
    colours.entries[colours.n_entries++] = {colour.red, colour.green, colour.blue, 0};
  const std::size_t width = detail::ImageShape::of(mask.shape()).size.width;
  auto indices = Image::from_shape(mask.shape());
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask.data()[i] >= palette.size()) {
      detail::fail("the class at row ", i / width, ", column ", i % width, " is ", mask.data()[i],
                   ", but the palette has ", palette.size(), " colours");
    }
    indices.data()[i] = static_cast<std::uint8_t>(mask.data()[i]);
  }
  return detail::encode_png(indices, &colours);
}

TENON_LAZY_ENTRY void write_png(const std::filesystem::path& path, const ArrayRef& pixels) {
  detail::write_encoded(path, [&] { return encode_png(pixels); });
}

TENON_LAZY_ENTRY void write_png(const std::filesystem::path& path, const Mask& mask,
                                std::span<const Colour> palette) {
  detail::write_encoded(path, [&] { return encode_png(mask, palette); });
}

}  // namespace tenon
