#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/bmp.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/image/codecs/colours.hpp"
#include "tenon/data/image/codecs/gif.hpp"
#include "tenon/data/image/codecs/jpeg.hpp"
#include "tenon/data/image/codecs/png.hpp"
#include "tenon/data/image/codecs/signature.hpp"
#include "tenon/data/image/codecs/webp.hpp"
#include "tenon/data/image/image.hpp"
#include "tenon/data/io/file.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon::detail {

/// The codec for the format that a file starts as.
TENON_LAZY ImageCodec codec_for(std::string_view start) {
  const std::string_view format = image_format(start);
  const auto optional = [&](const ImageCodec& codec, const char* library) {
    if (codec.read_header != nullptr) return codec;
    unsupported("this is a ", format, " image, and the program was built without ", library,
                ", which reads that format");
  };
  if (format == "PNG") return {read_png_header, read_png_samples};
  if (format == "JPEG") return {read_jpeg_header, read_jpeg_samples};
  if (format == "BMP") return optional(bmp_codec, "stb_image");
  if (format == "GIF") return optional(gif_codec, "giflib");
  if (format == "WebP") return optional(webp_codec, "libwebp");
  const char* const expected = "expected a PNG, JPEG, BMP, GIF or WebP image, found ";
  if (!format.empty()) unsupported(expected, format, ", which is not supported; convert it");
  fail(expected, start.empty() ? "no bytes" : "another format");
}

TENON_LAZY void check_length(std::string_view start, const ImageHeader& header, std::uint64_t file_bytes) {
  if (file_bytes >= header.least_bytes) return;
  fail("truncated ", image_format(start), ": expected at least ", header.least_bytes, " bytes for ",
       header.size.height, " rows of ", header.size.width, " pixels, found ", file_bytes);
}

/// Checks that a file is an image that can be decoded, as far as its header shows. It reads `count` bytes,
/// and more only if the header is longer.
TENON_LAZY ImageHeader probe_image(const std::filesystem::path& path, std::uint64_t count = 4096) {
  const InputFile file{path};
  return located(file.name(), [&] {
    std::string start = file.start(count);
    const ImageCodec codec = codec_for(start);
    while (true) {
      ImageHeader header;
      try {
        header = codec.read_header(start);
      } catch (const Error&) {
        if (start.size() == file.size()) throw;
        start = file.start(8 * start.size());
        continue;
      }
      check_length(start, header, file.size());
      return header;
    }
  });
}

/// An image in memory, whose header has been read. It is decoded as it is stored, whatever its orientation.
TENON_LAZY class EncodedImage {
 public:
  EncodedImage(std::string_view bytes, const ReadLimits& limits)
      : bytes_{bytes}, codec_{codec_for(bytes)}, header_{codec_.read_header(bytes)} {
    const Resolution size = header_.size;
    if (size.height * size.width > limits.image_pixels) {
      check_limit(size.height * size.width, text("pixels (", size.height, " high, ", size.width, " wide)"),
                  limits.image_pixels, "image_pixels");
    }
    check_length(bytes, header_, bytes.size());
  }

  [[nodiscard]] const ImageHeader& header() const { return header_; }

  template <PixelValue T>
  [[nodiscard]] xt::xarray<T> colours(const ImageOptions& options) const {
    if (header_.bits == 16) return colours_of<T>(samples<std::uint16_t>(options), header_, options.channels);
    return colours_of<T>(samples<std::uint8_t>(options), header_, options.channels);
  }

  [[nodiscard]] xt::xarray<std::uint16_t> classes() const {
    if (header_.lossy) {
      fail("expected a PNG mask, or another lossless one, found a lossy ", image_format(bytes_),
           ", whose compression changes class numbers");
    }
    return header_.bits == 16 ? classes_of(samples<std::uint16_t>({}))
                              : classes_of(samples<std::uint8_t>({}));
  }

 private:
  template <PixelValue Stored>
  [[nodiscard]] xt::xarray<Stored> samples(const ImageOptions& options) const {
    auto values = allocate_array<Stored>({header_.size.height, header_.size.width, header_.channels});
    codec_.read_samples(bytes_, header_, options, reinterpret_cast<std::uint8_t*>(values.data()));
    return values;
  }

  std::string_view bytes_;
  ImageCodec codec_;
  ImageHeader header_;
};

/// Gives `use(bytes)` of an image file. A file of another kind is refused before all of it is read.
template <class Use>
auto with_image_file(const std::filesystem::path& path, Use use) {
  const InputFile file{path};
  return located(file.name(), [&] {
    codec_for(file.start(image_signature_bytes));
    return use(file.start(file.size()));
  });
}

}  // namespace tenon::detail
