#pragma once

#include <array>
#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

// These need <cstdio> first, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/image/codecs/exif.hpp"
#include "tenon/data/io/byte_stream.hpp"

namespace tenon::detail {

/// Photoshop's CMYK, in which 255 means no ink.
TENON_LAZY void cmyk_to_rgb(const std::vector<std::uint8_t>& inks, std::uint8_t* out) {
  for (std::size_t i = 0; i < inks.size(); i += 4) {
    for (std::size_t c = 0; c < 3; ++c)
      *out++ = static_cast<std::uint8_t>(((inks[i + c] * inks[i + 3]) + 127) / 255);
  }
}

TENON_LAZY class JpegDecoder {
 public:
  explicit JpegDecoder(bool allow_damaged = false) : allow_damaged_{allow_damaged} {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = leave;
    errors_.emit_message = on_warning;
    guarded([&] { jpeg_create_decompress(&state_); });
    progress_.progress_monitor = limit_scans;
    state_.progress = &progress_;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }

  ImageHeader read_header(std::string_view bytes) {
    guarded([&] {
      jpeg_mem_src(&state_, c_bytes(bytes.data()), bytes.size());
      jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&state_, TRUE);
    });
    if (state_.out_color_space == JCS_UNKNOWN)
      unsupported("expected a grey, RGB or CMYK JPEG, found ", state_.num_components, " channels");
    if (state_.data_precision != 8)
      unsupported("expected an 8-bit JPEG, found ", state_.data_precision, " bits");
    return {.size = {state_.image_height, state_.image_width},
            .channels = state_.num_components == 1 ? 1U : 3U,
            .orientation = orientation(),
            .lossy = true};
  }

  /// It stops at the last pixel, since what follows that cannot change the image.
  void read_samples(std::string_view bytes, std::uint8_t* out) {
    const ImageHeader header = read_header(bytes);
    std::vector<std::uint8_t> inks(state_.num_components == 4 ? 4 * header.size.width : 0);
    guarded([&] {
      jpeg_start_decompress(&state_);
      for (std::size_t y = 0; y < header.size.height; ++y) {
        std::uint8_t* const pixels = out + (y * header.size.width * header.channels);
        JSAMPROW row = inks.empty() ? pixels : inks.data();
        jpeg_read_scanlines(&state_, &row, 1);
        cmyk_to_rgb(inks, pixels);
      }
    });
  }

 private:
  [[nodiscard]] int orientation() const {
    for (const auto* marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data{reinterpret_cast<const char*>(marker->data), marker->data_length};
      if (data.starts_with(exif_prefix)) return exif_orientation(data);
    }
    return 1;
  }

  // libjpeg can report a fault only by not returning. `calls` must own nothing, since no destructor will run.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(escape_) != 0) refuse();
    calls();
  }

  [[noreturn]] void refuse() const {
    const int code = errors_.msg_code;
    if (code == JWRN_JPEG_EOF) fail("truncated JPEG: ", message_.data());
    if (loses_pixels(code)) {
      fail(
          "this JPEG has lost some of its pixels; to read it with grey or noise in their place, as other "
          "readers do, set `.allow_damaged = true`");
    }
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
      unsupported("this form of JPEG is not supported: ", message_.data());
    fail("corrupt or unsupported JPEG: ", message_.data());
  }

  [[noreturn]] static void leave(j_common_ptr state) {
    auto& self = *static_cast<JpegDecoder*>(state->client_data);
    state->err->format_message(state, self.message_.data());
    std::longjmp(self.escape_, 1);
  }

  /// After these warnings libjpeg makes pixels up. Its others, but for an early end, are about metadata.
  static bool loses_pixels(int code) {
#if defined(D_ARITH_CODING_SUPPORTED)
    if (code == JWRN_ARITH_BAD_CODE) return true;
#endif
    return code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC;
  }

  static void on_warning(j_common_ptr state, int level) {
    const auto& self = *static_cast<JpegDecoder*>(state->client_data);
    const int code = state->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || (loses_pixels(code) && !self.allow_damaged_))) leave(state);
  }

  // A scan takes a few bytes to write and a pass over the whole image to decode. Real files have about ten.
  static void limit_scans(j_common_ptr state) {
    auto& self = *static_cast<JpegDecoder*>(state->client_data);
    if (self.state_.input_scan_number <= 500) return;
    state->err->msg_code = JMSG_NOMESSAGE;
    self.message_ = {"it has more than 500 scans"};
    std::longjmp(self.escape_, 1);
  }

  bool allow_damaged_;
  jpeg_decompress_struct state_{};
  jpeg_progress_mgr progress_{};
  jpeg_error_mgr errors_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  std::jmp_buf escape_{};
};

TENON_LAZY ImageHeader read_jpeg_header(std::string_view bytes) { return JpegDecoder<>{}.read_header(bytes); }

TENON_LAZY void read_jpeg_samples(std::string_view bytes, const ImageHeader& /*header*/,
                                  const ImageOptions& options, std::uint8_t* out) {
  JpegDecoder<>{options.allow_damaged}.read_samples(bytes, out);
}

}  // namespace tenon::detail
