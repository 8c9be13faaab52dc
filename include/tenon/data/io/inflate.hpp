#pragma once

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon::detail {

/// What surrounds a deflate stream.
enum class Wrapper : std::uint8_t { none = ISAL_DEFLATE, gzip = ISAL_GZIP, zlib = ISAL_ZLIB };

inline bool starts_as_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b\x08"); }

inline bool starts_as_zlib(std::string_view bytes) {
  if (bytes.size() < 2) return false;
  const unsigned header =
      (static_cast<unsigned char>(bytes[0]) * 256U) + static_cast<unsigned char>(bytes[1]);
  return (header & 0x8f00U) == 0x0800U && header % 31 == 0;
}

/// Decompresses a region of a file, through any number of concatenated gzip members.
class InflateStream final : public ByteStream {
 public:
  TENON_COLD InflateStream(FileRegion source, Wrapper wrapper, std::size_t buffer_bytes = 8192)
      : ByteStream{buffer_bytes}, source_{std::move(source)}, wrapper_{wrapper} {
    isal_inflate_init(&state_);
    state_.crc_flag = static_cast<std::uint32_t>(wrapper_);
  }

 private:
  // A fault is held back until the good bytes before it have been given, so that it is reported in its place.
  std::size_t produce(std::span<char> out) override {
    const auto wanted = static_cast<std::uint32_t>(std::min<std::size_t>(out.size(), 1U << 30U));
    state_.next_out = c_bytes(out.data());
    state_.avail_out = wanted;
    while (state_.avail_out > 0 && fault_.empty()) {
      refill();
      if (state_.block_state == ISAL_BLOCK_FINISH && !start_next_member()) break;
      inflate_some();
    }
    if (state_.avail_out == wanted && !fault_.empty()) fail(fault_);
    return wanted - state_.avail_out;
  }

  [[nodiscard]] std::uint64_t unproduced() const override {
    return ((source_.size + state_.avail_in + ISAL_DEF_MAX_HDR_SIZE) * best_deflate_ratio) +
           sizeof state_.tmp_out_buffer;
  }

  // Keeps half a buffer ahead, because ISA-L 2.30 misreads a gzip header that is split between two calls.
  void refill() {
    if (state_.avail_in >= chunk_bytes || source_.size == 0) return;
    const auto input = input_.span();
    if (state_.avail_in > 0) std::memmove(input.data(), state_.next_in, state_.avail_in);
    state_.avail_in += static_cast<std::uint32_t>(source_.read(input.subspan(state_.avail_in)));
    state_.next_in = c_bytes(input.data());
  }

  bool start_next_member() {
    if (state_.avail_in == 0 || wrapper_ == Wrapper::none) return false;
    isal_inflate_reset(&state_);
    return true;
  }

  void inflate_some() {
    const int status = isal_inflate(&state_);
    const bool starved = state_.avail_out > 0 && state_.avail_in == 0 && source_.size == 0;
    if (status == ISAL_INCORRECT_CHECKSUM) {
      fault_ = "corrupt: the checksum of the compressed data does not match";
    } else if (status != ISAL_DECOMP_OK) {
      fault_ = "corrupt: the compressed data is not valid";
    } else if (starved && state_.block_state != ISAL_BLOCK_FINISH) {
      fault_ = "truncated: the compressed data ends early";
    }
  }

  FileRegion source_;
  Wrapper wrapper_;
  Scratch input_{std::min<std::uint64_t>(2 * chunk_bytes, source_.size)};
  inflate_state state_{};  // 85 KiB: these streams are made on the heap.
  std::string_view fault_;
};

}  // namespace tenon::detail
