#pragma once

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/channels.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/io/byte_stream.hpp"

// From a PNG's compressed data to its samples. Inflating and unfiltering are nearly all of the time that a
// PNG takes, and ISA-L and a filter without branches do them several times as fast as zlib and libspng.

namespace tenon::detail {

/// Inflates the ZLIB stream that a PNG spreads over its IDAT chunks, as far as it is asked to.
TENON_LAZY class PngInflater {
 public:
  explicit PngInflater(std::span<const std::string_view> parts) : parts_{parts} {
    isal_inflate_init(state_);
    state_->crc_flag = ISAL_ZLIB_NO_HDR_VER;
  }

  /// Fills `out`, or says that the data ended first.
  bool read(std::span<std::uint8_t> out) {
    while (!out.empty()) {
      const auto wanted = static_cast<std::uint32_t>(std::min(out.size(), chunk_bytes));
      state_->next_out = out.data();
      state_->avail_out = wanted;
      const int status = isal_inflate(state_);
      if (status != ISAL_DECOMP_OK) fail("corrupt PNG: the compressed data is not valid");
      out = out.subspan(wanted - state_->avail_out);
      if (state_->avail_out == 0) continue;
      if (parts_.empty() || state_->block_state == ISAL_BLOCK_FINISH) return false;
      if (state_->avail_in == 0) take_next_part();
    }
    return true;
  }

  /// The checksum follows the last row. As in other readers, it may be missing, or spare rows may come first.
  void finish() {
    std::array<std::uint8_t, 1> spare{};
    read(spare);
  }

 private:
  // ZLIB's header is passed over here, since it may be split between chunks and says nothing that is needed.
  void take_next_part() {
    std::string_view part = parts_.front();
    parts_ = parts_.subspan(1);
    for (; header_bytes_ > 0 && !part.empty(); --header_bytes_) part.remove_prefix(1);
    state_->next_in = c_bytes(part.data());
    state_->avail_in = static_cast<std::uint32_t>(part.size());
  }

  std::span<const std::string_view> parts_;
  int header_bytes_ = 2;
  Scratch memory_{sizeof(inflate_state)};
  inflate_state* state_ = new (memory_.span().data()) inflate_state;
};

/// The neighbour that is nearest to `left + up - corner`, and of two that are as near, the first.
inline int paeth(int left, int up, int corner) {
  const auto ranked = [](int distance, int order, int value) {
    return (std::abs(distance) << 10) | (order << 8) | value;
  };
  const int of_left = ranked(up - corner, 0, left);
  const int of_up = ranked(left - corner, 1, up);
  const int of_corner = ranked(left + (up - (2 * corner)), 2, corner);
  return std::min(std::min(of_left, of_up), of_corner) & 255;
}

/// Adds to each byte what the filter predicted for it. Both rows start with a pixel of zeros.
TENON_LAZY inline void unfilter(int filter, std::span<std::uint8_t> padded_row,
                                const std::uint8_t* padded_above, std::size_t pixel_bytes) {
  const auto add = [=](auto predict) {
    with_channel_count(pixel_bytes, [=](auto step) {
      std::uint8_t* __restrict const row = padded_row.data();
      const std::uint8_t* __restrict const above = padded_above;
      for (std::size_t i = step, size = padded_row.size(); i < size; ++i)
        row[i] = static_cast<std::uint8_t>(row[i] + predict(row[i - step], above[i], above[i - step]));
    });
  };
  switch (filter) {
    case 0: return;
    case 1: return add([](int left, int, int) { return left; });
    case 2: return add([](int, int up, int) { return up; });
    case 3: return add([](int left, int up, int) { return (left + up) / 2; });
    case 4: return add([](int left, int up, int corner) { return paeth(left, up, corner); });
    default: fail("corrupt PNG: a row has the unknown filter ", filter);
  }
}

/// Writes a row's `count` pixels to every `step`th pixel of `out`.
inline void unpack_png_row(const std::uint8_t* row, std::size_t count, const ImageHeader& header,
                           std::size_t step, std::uint8_t* out) {
  const std::size_t channels = header.channels, bits = header.bits;
  if (bits == 8 && step == 1) {
    std::memcpy(out, row, count * channels);
  } else if (bits == 16) {
    for (std::size_t x = 0; x < count; ++x, out += 2 * step * channels) {
      for (std::size_t c = 0; c < channels; ++c, row += 2) {
        const auto sample = static_cast<std::uint16_t>((row[0] << 8U) | row[1]);
        std::memcpy(out + (2 * c), &sample, sizeof sample);
      }
    }
  } else {
    for (std::size_t x = 0, bit = 0; x < count; ++x, out += step * channels) {
      for (std::size_t c = 0; c < channels; ++c, bit += bits)
        out[c] = static_cast<std::uint8_t>((row[bit / 8] >> (8 - bits - (bit % 8))) & ((1U << bits) - 1));
    }
  }
}

TENON_LAZY void read_png_rows(PngInflater<> data, const ImageHeader& header, bool interlaced,
                              std::uint8_t* out) {
  struct ReducedImage {
    std::size_t top, left, down, across;
  };
  static constexpr std::array<ReducedImage, 1> whole{{{0, 0, 1, 1}}};
  static constexpr std::array<ReducedImage, 7> adam7{
      {{0, 0, 8, 8}, {0, 4, 8, 8}, {4, 0, 8, 4}, {0, 2, 4, 4}, {2, 0, 4, 2}, {0, 1, 2, 2}, {1, 0, 2, 1}}};
  const std::size_t pixel_bits = header.channels * header.bits;
  const std::size_t pixel_bytes = (pixel_bits + 7) / 8;
  for (const ReducedImage pass : interlaced ? std::span<const ReducedImage>{adam7} : whole) {
    if (pass.left >= header.size.width) continue;
    const std::size_t count = (header.size.width - pass.left + pass.across - 1) / pass.across;
    std::vector<std::uint8_t> row(pixel_bytes + (((count * pixel_bits) + 7) / 8));
    std::vector<std::uint8_t> above = row;
    for (std::size_t y = pass.top; y < header.size.height; y += pass.down, row.swap(above)) {
      // The filter's number comes before the pixels.
      if (!data.read(std::span{row}.subspan(pixel_bytes - 1)))
        fail("truncated PNG: the compressed data ends before the last row");
      unfilter(std::exchange(row[pixel_bytes - 1], 0), row, above.data(), pixel_bytes);
      unpack_png_row(row.data() + pixel_bytes, count, header, pass.across,
                     out + (((y * header.size.width) + pass.left) * pixel_bytes));
    }
  }
  data.finish();
}

}  // namespace tenon::detail
