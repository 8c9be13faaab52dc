#pragma once

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/records/tfrecord_frame.hpp"
#include "tenon/data/records/tfrecord_writer.hpp"

namespace tenon {
namespace detail {

class Deflater {
 public:
  explicit Deflater(Compression compression) {
    isal_deflate_init(&state_);
    state_.gzip_flag = compression == Compression::gzip ? IGZIP_GZIP : IGZIP_ZLIB;
    state_.level = 2;
    state_.level_buf = c_bytes(workspace_.span().data());
    state_.level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  }

  void write(std::string_view bytes, AtomicFile& file) {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, chunk_bytes);
      state_.next_in = c_bytes(part.data());
      state_.avail_in = static_cast<std::uint32_t>(part.size());
      while (state_.avail_in > 0) deflate_some(file);
      bytes.remove_prefix(part.size());
    }
  }

  void finish(AtomicFile& file) {
    state_.end_of_stream = 1;
    while (state_.internal_state.state != ZSTATE_END) deflate_some(file);
  }

 private:
  void deflate_some(AtomicFile& file) {
    state_.next_out = c_bytes(output_.span().data());
    state_.avail_out = chunk_bytes;
    if (isal_deflate(&state_) != COMP_OK) file.fail("compression failed");
    file.write({output_.span().data(), chunk_bytes - state_.avail_out});
  }

  isal_zstream state_{};  // 80 KiB: deflaters are made on the heap.
  Scratch workspace_{ISAL_DEF_LVL2_DEFAULT};
  Scratch output_{chunk_bytes};
};

}  // namespace detail

TENON_LAZY_ENTRY TfRecordWriter::TfRecordWriter(const std::filesystem::path& path, Compression compression)
    : file_{path} {
  if (compression != Compression::none) deflater_ = std::make_unique<detail::Deflater>(compression);
}

TENON_COMPILED TfRecordWriter::~TfRecordWriter() = default;

TENON_COMPILED void TfRecordWriter::write(std::string_view payload) {
  put(detail::record_header(payload.size()));
  put(payload);
  put(detail::record_checksum(payload));
}

TENON_COMPILED void TfRecordWriter::commit() {
  if (deflater_) deflater_->finish(file_);
  deflater_.reset();
  file_.commit();
}

TENON_COMPILED void TfRecordWriter::put(std::string_view bytes) {
  deflater_ ? deflater_->write(bytes, file_) : file_.write(bytes);
}

}  // namespace tenon
