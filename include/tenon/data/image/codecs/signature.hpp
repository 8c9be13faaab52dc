#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/data/io/folder.hpp"

// How image files are recognised. Formats that Tenon cannot decode are known too, so that such an image is
// refused by name, and not silently left out of a data set.

namespace tenon::detail {

/// Enough of a file's start to hold any signature.
inline constexpr std::size_t image_signature_bytes = 256;

struct ImageSignature {
  std::string_view format;
  std::string_view pattern;  ///< '?' stands for any byte.
  std::size_t offset = 0;

  [[nodiscard]] bool matches(std::string_view start) const {
    if (start.size() < offset + pattern.size()) return false;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '?' && pattern[i] != start[offset + i]) return false;
    }
    return true;
  }
};

/// The name of the image format that a file starts as, or nothing.
inline std::string_view image_format(std::string_view start) {
  using namespace std::string_view_literals;
  static constexpr std::array<ImageSignature, 24> signatures{{
      {"JPEG", "\xff\xd8\xff"},
      {"PNG", "\x89PNG"},
      {"BMP", "BM?????????????\0\0\0"sv},  // Text can start with "BM", but holds no zeros.
      {"GIF", "GIF87a"},
      {"GIF", "GIF89a"},
      {"WebP", "RIFF????WEBP"},
      {"TIFF", "II*\0"sv},
      {"TIFF", "MM\0*"sv},
      {"TIFF", "II+\0"sv},
      {"AVIF", "ftypavi", 4},
      {"HEIF", "ftyphe", 4},
      {"HEIF", "ftypmif1", 4},
      {"HEIF", "ftypmsf1", 4},
      {"JPEG XL", "\xff\x0a"},
      {"JPEG XL", "\0\0\0\x0cJXL "sv},
      {"JPEG 2000", "\0\0\0\x0cjP  "sv},
      {"JPEG 2000", "\xff\x4f\xff\x51"},
      {"Netpbm", "P4\n"},
      {"Netpbm", "P5\n"},
      {"Netpbm", "P6\n"},
      {"Photoshop", "8BPS\0"sv},
      {"OpenEXR", "\x76\x2f\x31\x01"},
      {"QOI", "qoif\0"sv},
      {"DICOM", "DICM\2\0"sv, 128},
  }};
  for (const ImageSignature& signature : signatures) {
    if (signature.matches(start)) return signature.format;
  }
  return {};
}

TENON_LAZY bool has_image_extension(std::string_view name) {
  constexpr std::array<std::string_view, 16> extensions{".png",  ".jpg",  ".jpeg", ".jpe",  ".jfif", ".bmp",
                                                        ".gif",  ".tif",  ".tiff", ".webp", ".ppm",  ".pgm",
                                                        ".heic", ".heif", ".avif", ".jxl"};
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos &&
         std::count(extensions.begin(), extensions.end(), lower_case(name.substr(dot))) > 0;
}

}  // namespace tenon::detail
