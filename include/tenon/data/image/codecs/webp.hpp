#pragma once

#if defined(TENON_WITH_WEBP)

#include <webp/decode.h>
#include <webp/demux.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/image/codecs/exif.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/handle.hpp"

namespace tenon::detail {

/// A WebP file and its first frame, which is the whole image unless the file is animated.
class WebpFile {
 public:
  TENON_COLD explicit WebpFile(std::string_view bytes) {
    const WebPData data{c_bytes(bytes.data()), bytes.size()};
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    demuxer_.reset(WebPDemuxPartial(&data, &state));
    const bool found =
        demuxer_ && WebPDemuxGetFrame(demuxer_.get(), 1, &frame_) != 0 &&
        WebPGetFeatures(frame_.fragment.bytes, frame_.fragment.size, &features_) == VP8_STATUS_OK;
    header_.least_bytes = 8 + from_little_endian(bytes.substr(4, 4));
    const bool cut = bytes.size() < header_.least_bytes;
    const bool has_exif = found && (get(WEBP_FF_FORMAT_FLAGS) & EXIF_FLAG) != 0;  // It comes last.
    if (cut && (!found || has_exif))
      fail("truncated WebP: expected ", header_.least_bytes, " bytes, found ", bytes.size());
    if (!found) fail("corrupt WebP: its header is not valid");

    constexpr int lossy_format = 1;
    header_.size = {get(WEBP_FF_CANVAS_HEIGHT), get(WEBP_FF_CANVAS_WIDTH)};
    header_.channels = frame_.has_alpha != 0 || (get(WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG) != 0 ? 4 : 3;
    header_.lossy = features_.format == lossy_format;
    if (WebPChunkIterator exif{}; WebPDemuxGetChunk(demuxer_.get(), "EXIF", 1, &exif) != 0)
      header_.orientation =
          exif_orientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
  }

  [[nodiscard]] const ImageHeader& header() const { return header_; }

  void read_samples(std::uint8_t* out) const {
    const std::size_t stride = header_.size.width * header_.channels;
    const std::size_t size = header_.size.height * stride;
    const Resolution frame{static_cast<std::size_t>(frame_.height), static_cast<std::size_t>(frame_.width)};
    if (frame != header_.size) std::memset(out, 0, size);
    const std::size_t start = (frame_.y_offset * stride) + (frame_.x_offset * header_.channels);
    const auto decode = header_.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
    if (decode(frame_.fragment.bytes, frame_.fragment.size, out + start, size - start,
               static_cast<int>(stride)) == nullptr)
      fail("corrupt WebP: the compressed data is not valid");
  }

 private:
  [[nodiscard]] std::size_t get(WebPFormatFeature feature) const {
    return WebPDemuxGetI(demuxer_.get(), feature);
  }

  CHandle<WebPDemuxer, WebPDemuxDelete> demuxer_;
  WebPIterator frame_{};
  WebPBitstreamFeatures features_{};
  ImageHeader header_;
};

inline ImageHeader read_webp_header(std::string_view bytes) { return WebpFile{bytes}.header(); }

inline void read_webp_samples(std::string_view bytes, const ImageHeader& /*header*/,
                              const ImageOptions& /*options*/, std::uint8_t* out) {
  WebpFile{bytes}.read_samples(out);
}

inline const bool webp_installed = install(webp_codec, {read_webp_header, read_webp_samples});

}  // namespace tenon::detail

#endif
