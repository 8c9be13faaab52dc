#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/data/arrays/array_ref.hpp"
#include "tenon/data/image/image.hpp"

namespace tenon {

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

/// Encodes uint8 or uint16 pixels of shape (height, width), or (height, width, 1 to 4), as a PNG in memory.
TENON_LAZY_ENTRY std::string encode_png(const ArrayRef& pixels);

/// Encodes a mask that shows in the palette's colours, and that `decode_mask` reads back as it was.
TENON_LAZY_ENTRY std::string encode_png(const Mask& mask, std::span<const Colour> palette);

/// Writes what `encode_png` gives, atomically.
TENON_LAZY_ENTRY void write_png(const std::filesystem::path& path, const ArrayRef& pixels);

TENON_LAZY_ENTRY void write_png(const std::filesystem::path& path, const Mask& mask,
                                std::span<const Colour> palette);

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/image/write.ipp"
#endif
