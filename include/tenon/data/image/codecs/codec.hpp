#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/data/image/image.hpp"
#include "tenon/data/io/byte_stream.hpp"

// A codec gives an image's samples as they are stored. Limits, palettes, depths, channels and orientation are
// dealt with once, for all formats, in encoded.hpp.

namespace tenon::detail {

using Rgba = std::array<std::uint8_t, 4>;

inline constexpr Rgba opaque_black{0, 0, 0, 255};

/// All that a file says of its image, but for the samples.
struct ImageHeader {
  Resolution size{};
  std::size_t channels = 1;
  unsigned bits = 8;            ///< Of a sample, which is delivered as a uint8, or with 16 bits as a uint16.
  std::vector<Rgba> palette{};  ///< 256 colours if the samples are indices, and otherwise none.
  bool palette_has_alpha = false;
  std::optional<std::array<std::uint16_t, 3>> transparent_colour{};
  int orientation = 1;  ///< As in EXIF.
  bool lossy = false;
  std::uint64_t least_bytes = 0;  ///< A shorter file cannot hold this image.
};

struct ImageCodec {
  /// The start of a file may be enough. If it is not, that is an error.
  ImageHeader (*read_header)(std::string_view bytes) = nullptr;
  void (*read_samples)(std::string_view bytes, const ImageHeader& header, const ImageOptions& options,
                       std::uint8_t* out) = nullptr;
};

// A codec whose library is optional puts itself here when the program starts. No function's definition
// depends on the libraries, so sources that were compiled with and without them can be linked together.
inline constinit ImageCodec bmp_codec{};
inline constinit ImageCodec gif_codec{};
inline constinit ImageCodec webp_codec{};

inline bool install(ImageCodec& slot, ImageCodec codec) noexcept {
  slot = codec;
  return true;
}

template <class... Parts>
[[noreturn]] TENON_COLD void unsupported(const Parts&... parts) {
  throw Unsupported{text(parts...)};
}

}  // namespace tenon::detail
