#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/io/byte_stream.hpp"

namespace tenon::detail {

/// What JPEG puts before an EXIF block. Some programs keep it in PNG and WebP.
inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

/// The orientation in an EXIF block, from 1 to 8. As in viewers, it is 1 if the block gives none that is
/// valid.
TENON_LAZY TENON_COLD int exif_orientation(std::string_view exif) {
  while (exif.starts_with(exif_prefix)) exif.remove_prefix(exif_prefix.size());
  const bool big_endian = exif.starts_with("MM");
  if (!big_endian && !exif.starts_with("II")) return 1;
  const auto number = [&](std::uint64_t at, std::size_t size) -> std::uint64_t {
    if (at + size > exif.size()) return 0;
    return big_endian ? from_big_endian(exif.substr(at, size)) : from_little_endian(exif.substr(at, size));
  };
  // The first directory is the main image's. An entry is a tag, a type, a count and a value.
  constexpr std::uint64_t entry_bytes = 12, orientation_tag = 0x112, long_type = 4;
  const std::uint64_t directory = number(4, 4);
  for (std::uint64_t i = 0, count = number(directory, 2); i < count; ++i) {
    const std::uint64_t entry = directory + 2 + (i * entry_bytes);
    if (number(entry, 2) != orientation_tag) continue;
    const std::uint64_t value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace tenon::detail
