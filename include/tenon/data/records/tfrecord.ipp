#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/records/record_stream.hpp"
#include "tenon/data/records/tfrecord.hpp"
#include "tenon/data/records/tfrecord_frame.hpp"

namespace tenon {
namespace detail {

/// Reads the next payload, if the stream holds another.
TENON_LAZY std::optional<Record> read_record(ByteStream& stream, const ReadLimits& limits) {
  std::array<char, record_header_bytes> bytes{};
  const std::string_view header{bytes.data(), stream.read(bytes)};
  if (header.empty()) return std::nullopt;
  if (header.size() < bytes.size()) fail("truncated: the data ends inside the record's length");
  if (!starts_as_record(header))
    fail("corrupt, or not a TFRecord file: the CRC of the length does not match");
  const std::uint64_t size = from_little_endian(header.substr(0, 8));
  check_limit(size, "bytes", limits.record_bytes, "record_bytes");
  stream.expect(size, "the record");
  const auto payload = allocate_shared_values<char>(size);
  stream.read_exactly({payload.get(), size}, "the record");
  if (stream.read_text(record_footer_bytes, "the record's CRC") != record_checksum({payload.get(), size})) {
    fail("corrupt: the CRC of the payload does not match");
  }
  return Record{payload, size};
}

}  // namespace detail

TENON_LAZY_ENTRY TfRecordReader::TfRecordReader(const std::filesystem::path& path, const ReadLimits& limits)
    : name_{detail::source_name(detail::InputFile{path}.name())}, limits_{limits} {}

TENON_LAZY_ENTRY void TfRecordReader::restore(const Position& position) {
  if (position.size() != 2) detail::fail(*name_, ": cannot resume: the position is not a TfRecordReader's");
  start_ = reached_ = {.record = position[0], .offset = position[1]};
}

TENON_LAZY_ENTRY TfRecordReader::Reader::Reader(TfRecordReader& file)
    : file_{&file}, stream_{detail::open_record_stream(detail::open_file(*file.name_))}, at_{file.reached_} {
  detail::located([this] { return where(); },
                  [this] {
                    if (stream_->skip(at_.offset) < at_.offset)
                      detail::fail("cannot resume: the file ends before this");
                  });
}

TENON_LAZY_ENTRY std::optional<Record> TfRecordReader::Reader::next() {
  auto record = detail::located([this] { return where(); },
                                [this] { return detail::read_record(*stream_, file_->limits_); });
  if (!record) return std::nullopt;
  record->from = Origin{.source = file_->name_, .unit = "record", .index = at_.record++};
  at_.offset += detail::record_header_bytes + record->bytes().size() + detail::record_footer_bytes;
  file_->reached_ = at_;
  return record;
}

TENON_LAZY_ENTRY std::string TfRecordReader::Reader::where() const {
  return detail::text(*file_->name_, ", record ", at_.record, " at offset ", at_.offset);
}

}  // namespace tenon
