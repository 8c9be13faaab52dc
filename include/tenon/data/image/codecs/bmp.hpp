#pragma once

#if defined(TENON_WITH_BMP)

// The program may compile stb_image itself, in a source that includes this header too.
#pragma push_macro("STB_IMAGE_IMPLEMENTATION")
#undef STB_IMAGE_IMPLEMENTATION
#include <stb_image.h>
#pragma pop_macro("STB_IMAGE_IMPLEMENTATION")

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/handle.hpp"

// stb_image unpacks the pixels. It misreads some of BMP's seven headers, takes missing bytes for zeros and
// gives no palette indices, so it is handed the checked rows under one plain header, with a palette of greys.

namespace tenon::detail {

class BmpFile {
 public:
  TENON_COLD explicit BmpFile(std::string_view bytes) : bytes_{bytes} {
    const std::size_t info_bytes = field(14, 4);
    const bool os2 = info_bytes == 12;
    const auto width = static_cast<std::int32_t>(os2 ? field(18, 2) : field(18, 4));
    const std::int64_t height = static_cast<std::int32_t>(os2 ? field(20, 2) : field(22, 4));
    bits_ = field(os2 ? 24 : 28, 2);
    compression_ = os2 ? plain : field(30, 4);
    bottom_up_ = height > 0;
    if ((!os2 && info_bytes < 40) || width <= 0 || height == 0) fail("corrupt BMP: its header is not valid");
    if (compression_ != plain && (compression_ != bit_fields || (bits_ != 16 && bits_ != 32)))
      unsupported(compression_ <= 2 ? "run-length encoded" : "compressed", " BMP is not supported");
    if (bits_ != 1 && bits_ != 4 && bits_ != 8 && bits_ != 16 && bits_ != 24 && bits_ != 32)
      unsupported("BMP of ", bits_, " bits a pixel is not supported");

    header_.size = {static_cast<std::size_t>(std::abs(height)), static_cast<std::size_t>(width)};
    const std::size_t offset = field(10, 4);
    std::size_t end = 14 + info_bytes;
    if (compression_ == bit_fields) {
      masks_ = part(54, info_bytes >= 56 ? 16 : 12);
      end = std::max(end, 54 + masks_.size());
    }
    if (bits_ <= 8) {
      const std::size_t listed = os2 ? 0 : field(46, 4), entry_bytes = os2 ? 3 : 4;
      std::size_t size = (listed > 0 ? listed : std::size_t{1} << bits_) * entry_bytes;
      if (offset > end) size = std::min(size, offset - end);
      read_palette(part(end, size), entry_bytes);
      end += size;
    } else {
      header_.channels = masks_.size() == 16 && from_little_endian(masks_.substr(12)) != 0 ? 4 : 3;
    }
    rows_offset_ = std::max(offset, end);  // Some writers leave the palette out of it.
    // Others leave out the padding of the last row.
    header_.least_bytes =
        rows_offset_ + ((header_.size.height - 1) * row_bytes()) + (((header_.size.width * bits_) + 7) / 8);
  }

  [[nodiscard]] const ImageHeader& header() const { return header_; }

  void read_samples(std::uint8_t* out) const {
    // Whole bytes need no unpacking, and stb_image would take several times as long over them as a copy does.
    if (bits_ == 8 || bits_ == 24)
      return copy_rows(c_bytes(bytes_.data()) + rows_offset_, row_bytes(), bits_ == 24, out);
    const std::string file =
        plain_header().append(bytes_.substr(rows_offset_, header_.size.height * row_bytes()));
    if (file.size() > std::numeric_limits<int>::max()) unsupported("BMP of over 2 GiB is not supported");
    int ignored = 0;
    const CHandle<stbi_uc, stbi_image_free> pixels{
        stbi_load_from_memory(c_bytes(file.data()), static_cast<int>(file.size()), &ignored, &ignored,
                              &ignored, static_cast<int>(header_.channels))};
    if (!pixels) unsupported("this form of BMP is not supported: ", stbi_failure_reason());
    copy_rows(pixels.get(), header_.size.width * header_.channels, false, out);
  }

 private:
  static constexpr std::size_t plain = 0, bit_fields = 3;

  [[nodiscard]] std::string_view part(std::size_t at, std::size_t size) const {
    if (at + size > bytes_.size()) fail("truncated BMP: it ends inside its header");
    return bytes_.substr(at, size);
  }
  [[nodiscard]] std::size_t field(std::size_t at, std::size_t size) const {
    return from_little_endian(part(at, size));
  }
  [[nodiscard]] std::size_t row_bytes() const { return ((header_.size.width * bits_) + 31) / 32 * 4; }

  void copy_rows(const std::uint8_t* rows, std::size_t stride, bool blue_first, std::uint8_t* out) const {
    const std::size_t height = header_.size.height, length = header_.size.width * header_.channels;
    for (std::size_t y = 0; y < height; ++y) {
      const std::uint8_t* const from = rows + (y * stride);
      std::uint8_t* const to = out + ((bottom_up_ ? height - 1 - y : y) * length);
      if (blue_first) {
        for (std::size_t i = 0; i < length; i += 3) {
          for (std::size_t c = 0; c < 3; ++c) to[i + c] = from[i + 2 - c];
        }
      } else {
        std::memcpy(to, from, length);
      }
    }
  }

  TENON_COLD void read_palette(std::string_view entries, std::size_t entry_bytes) {
    header_.palette.assign(256, opaque_black);
    for (std::size_t i = 0; i < std::min(entries.size() / entry_bytes, header_.palette.size()); ++i) {
      const unsigned char* const bgr = c_bytes(entries.data()) + (i * entry_bytes);
      header_.palette[i] = {bgr[2], bgr[1], bgr[0], 255};
    }
  }

  /// A version 4 header for rows that run from the top, which spares stb_image its slow flip.
  [[nodiscard]] TENON_COLD std::string plain_header() const {
    constexpr std::size_t info_bytes = 108;
    const std::size_t greys = header_.palette.size();
    std::string file(14 + info_bytes, '\0');
    const auto put = [&](std::size_t at, std::string_view bytes) { bytes.copy(&file[at], bytes.size()); };
    put(0, "BM");
    put(10, to_little_endian(file.size() + (4 * greys), 4));
    put(14, to_little_endian(info_bytes, 4));
    put(18, to_little_endian(header_.size.width, 4));
    put(22, to_little_endian(0 - header_.size.height, 4));
    put(26, "\1");
    put(28, to_little_endian(bits_, 2));
    put(30, to_little_endian(compression_, 4));
    put(54, masks_);
    for (std::size_t grey = 0; grey < greys; ++grey) file.append(4, static_cast<char>(grey));
    return file;
  }

  std::string_view bytes_;
  ImageHeader header_;
  std::size_t bits_ = 0;
  std::size_t compression_ = plain;
  std::string_view masks_;
  std::size_t rows_offset_ = 0;
  bool bottom_up_ = true;
};

inline ImageHeader read_bmp_header(std::string_view bytes) { return BmpFile{bytes}.header(); }

inline void read_bmp_samples(std::string_view bytes, const ImageHeader& /*header*/,
                             const ImageOptions& /*options*/, std::uint8_t* out) {
  BmpFile{bytes}.read_samples(out);
}

inline const bool bmp_installed = install(bmp_codec, {read_bmp_header, read_bmp_samples});

}  // namespace tenon::detail

#endif
