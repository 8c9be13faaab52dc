#pragma once

#include <isa-l/crc.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/image/codecs/exif.hpp"
#include "tenon/data/image/codecs/png_rows.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/limits.hpp"

// Only the chunks that decide the pixels are looked into, so no text, profile or other metadata can spoil a
// file.

namespace tenon::detail {

struct PngChunk {
  std::string_view type;
  std::string_view data;  ///< As much of it as there is.
  std::string_view crc;   ///< Short or empty if the bytes end first.

  [[nodiscard]] std::string_view checked_data() const {
    if (crc.size() < 4) fail("truncated PNG: it ends inside the ", type, " chunk");
    if (crc32_gzip_refl(0, c_bytes(type.data()), type.size() + data.size()) != from_big_endian(crc))
      fail("corrupt PNG: the CRC of the ", type, " chunk does not match");
    return data;
  }
};

class PngChunks {
 public:
  explicit PngChunks(std::string_view bytes) : rest_{bytes} {
    if (take(8) != "\x89PNG\r\n\x1a\n")
      fail(rest_.empty() ? "truncated" : "corrupt", " PNG: its signature is not whole");
  }

  TENON_LAZY std::optional<PngChunk> next() {
    if (rest_.size() < 8) return std::nullopt;
    const std::size_t size = from_big_endian(take(4));
    const PngChunk chunk{.type = take(4), .data = take(size), .crc = take(4)};
    if (chunk.type == "IEND") return std::nullopt;
    return chunk;
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

inline constexpr std::size_t png_interlace_offset = 28;

TENON_LAZY ImageHeader read_png_ihdr(const std::optional<PngChunk>& chunk) {
  if (!chunk) fail("truncated PNG: it has no header");
  if (chunk->type == "CgBI") unsupported("Apple's CgBI form of PNG is not supported");
  if (chunk->type != "IHDR" || chunk->checked_data().size() != 13) fail("corrupt PNG: it has no header");
  const auto field = [&](std::size_t at, std::size_t size) {
    return from_big_endian(chunk->data.substr(at, size));
  };
  const std::uint32_t width = field(0, 4), height = field(4, 4), bits = field(8, 1), type = field(9, 1);
  constexpr std::array<std::size_t, 7> channels_of_type{1, 0, 3, 1, 2, 0, 4};
  const std::size_t channels = type < channels_of_type.size() ? channels_of_type[type] : 0;
  const bool indexed = type == 3;
  if (channels == 0 || !std::has_single_bit(bits) || bits > (indexed ? 8 : 16) || (channels > 1 && bits < 8))
    fail("corrupt PNG: there is no colour type ", type, " of ", bits, " bits");
  if (width == 0 || height == 0 || (width | height) >> 31U != 0 || field(10, 2) != 0 || field(12, 1) > 1)
    fail("corrupt PNG: its header is not valid");
  return {.size = {height, width},
          .channels = channels,
          .bits = bits,
          .palette = std::vector(indexed ? 256 : 0, opaque_black),
          .least_bytes = std::uint64_t{height} * width / (8 * best_deflate_ratio) * channels * bits};
}

/// As in libpng, transparency that does not fit the colour type is passed over.
TENON_LAZY void read_png_transparency(std::string_view data, ImageHeader& header) {
  if (!header.palette.empty() && !data.empty() && data.size() <= header.palette.size()) {
    for (std::size_t i = 0; i < data.size(); ++i) header.palette[i][3] = static_cast<std::uint8_t>(data[i]);
    header.palette_has_alpha = true;
  } else if (header.channels % 2 == 1 && data.size() == 2 * header.channels) {
    auto& colour = header.transparent_colour.emplace();
    for (std::size_t c = 0; c < header.channels; ++c)
      colour[c] = static_cast<std::uint16_t>(from_big_endian(data.substr(2 * c, 2)) % (1U << header.bits));
  }
}

TENON_LAZY ImageHeader read_png_header(std::string_view bytes) {
  PngChunks chunks{bytes};
  ImageHeader header = read_png_ihdr(chunks.next());
  bool needs_palette = !header.palette.empty(), has_pixels = false;
  while (const auto chunk = chunks.next()) {
    if (chunk->type == "IDAT") {
      has_pixels = true;
    } else if (chunk->type == "eXIf") {
      header.orientation = exif_orientation(chunk->data);
    } else if (chunk->type == "tRNS" && !has_pixels) {
      read_png_transparency(chunk->checked_data(), header);
    } else if (chunk->type == "PLTE" && needs_palette) {
      const std::string_view colours = chunk->checked_data().substr(0, 3 * header.palette.size());
      for (std::size_t i = 0; i < colours.size(); ++i)
        header.palette[i / 3][i % 3] = static_cast<std::uint8_t>(colours[i]);
      needs_palette = colours.empty();
    }
  }
  if (!has_pixels) fail("truncated PNG: it ends before its pixels");
  if (needs_palette) fail("corrupt PNG: it has no palette");
  return header;
}

TENON_LAZY void read_png_samples(std::string_view bytes, const ImageHeader& header,
                                 const ImageOptions& /*options*/, std::uint8_t* out) {
  std::vector<std::string_view> parts;
  for (PngChunks chunks{bytes}; const auto chunk = chunks.next();) {
    if (chunk->type == "IDAT") parts.push_back(chunk->checked_data());
  }
  read_png_rows(PngInflater<>{parts}, header, bytes[png_interlace_offset] == 1, out);
}

}  // namespace tenon::detail
