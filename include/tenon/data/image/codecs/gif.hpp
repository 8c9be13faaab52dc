#pragma once

#if defined(TENON_WITH_GIF)

#include <gif_lib.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/io/handle.hpp"

namespace tenon::detail {

/// A GIF, read up to the pixels of its first frame.
class GifFile {
 public:
  TENON_COLD explicit GifFile(std::string_view bytes) : rest_{bytes} {
    int error = 0;
    file_.reset(DGifOpen(this, read_bytes, &error));
    if (!file_) refuse(error);
    for (GifRecordType record = UNDEFINED_RECORD_TYPE; record != IMAGE_DESC_RECORD_TYPE;) {
      const int status = DGifGetRecordType(file_.get(), &record);
      if (starved_) check(status);  // Otherwise it failed on a stray byte, which viewers pass over.
      if (record == TERMINATE_RECORD_TYPE) fail("corrupt GIF: it has no frame");
      if (record == EXTENSION_RECORD_TYPE) read_extension();
    }
    check(DGifGetImageDesc(file_.get()));
    if (file_->Image.Width == 0 || file_->Image.Height == 0) fail("corrupt GIF: its first frame is empty");
  }
  GifFile(const GifFile&) = delete;
  GifFile& operator=(const GifFile&) = delete;

  /// As in Pillow, the canvas grows to hold a frame that juts out of it.
  [[nodiscard]] TENON_COLD ImageHeader header() const {
    const GifImageDesc& frame = file_->Image;
    ImageHeader header{.size = {static_cast<std::size_t>(std::max(file_->SHeight, frame.Top + frame.Height)),
                                static_cast<std::size_t>(std::max(file_->SWidth, frame.Left + frame.Width))},
                       .palette = std::vector(256, opaque_black),
                       .palette_has_alpha = transparent_ != NO_TRANSPARENT_COLOR};
    const ColorMapObject* const map = frame.ColorMap != nullptr ? frame.ColorMap : file_->SColorMap;
    for (int i = 0; i < (map != nullptr ? map->ColorCount : 256); ++i) {
      const auto grey = static_cast<GifByteType>(i);
      const GifColorType colour = map != nullptr ? map->Colors[i] : GifColorType{grey, grey, grey};
      header.palette[i] = {colour.Red, colour.Green, colour.Blue, 255};
    }
    if (header.palette_has_alpha) header.palette[transparent_][3] = 0;
    return header;
  }

  void read_samples(Resolution size, std::uint8_t* out) {
    std::memset(out, std::max(transparent_, 0), size.height * size.width);
    const GifImageDesc& frame = file_->Image;
    const auto read_rows = [&](int first, int step) {
      for (int y = first; y < frame.Height; y += step)
        check(DGifGetLine(file_.get(), out + ((frame.Top + y) * size.width) + frame.Left, frame.Width));
    };
    if (!frame.Interlace) return read_rows(0, 1);
    read_rows(0, 8);
    for (int step = 8; step > 1; step /= 2) read_rows(step / 2, step);
  }

 private:
  static void close(GifFileType* file) { DGifCloseFile(file, nullptr); }

  static int read_bytes(GifFileType* file, GifByteType* out, int wanted) {
    auto& self = *static_cast<GifFile*>(file->UserData);
    const std::size_t count = self.rest_.copy(reinterpret_cast<char*>(out), static_cast<std::size_t>(wanted));
    self.rest_.remove_prefix(count);
    self.starved_ = static_cast<int>(count) < wanted;
    return static_cast<int>(count);
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;  // Its length, and then its bytes.
    check(DGifGetExtension(file_.get(), &code, &block));
    if (GraphicsControlBlock control{}; code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
                                        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK)
      transparent_ = control.TransparentColor;
    while (block != nullptr) check(DGifGetExtensionNext(file_.get(), &block));
  }

  void check(int status) const {
    if (status != GIF_OK) refuse(file_->Error);
  }

  [[noreturn]] void refuse(int error) const {
    if (starved_) fail("truncated GIF: it ends before its first frame does");
    const char* const cause = GifErrorString(error);
    fail("corrupt GIF: ", cause != nullptr ? cause : "its data is not valid");
  }

  std::string_view rest_;
  bool starved_ = false;
  int transparent_ = NO_TRANSPARENT_COLOR;
  CHandle<GifFileType, close> file_;
};

inline ImageHeader read_gif_header(std::string_view bytes) { return GifFile{bytes}.header(); }

inline void read_gif_samples(std::string_view bytes, const ImageHeader& header,
                             const ImageOptions& /*options*/, std::uint8_t* out) {
  GifFile{bytes}.read_samples(header.size, out);
}

inline const bool gif_installed = install(gif_codec, {read_gif_header, read_gif_samples});

}  // namespace tenon::detail

#endif
