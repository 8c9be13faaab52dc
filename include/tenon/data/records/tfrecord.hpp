#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/context.hpp"
#include "tenon/core/dataset.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/inflate.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/io/pull_iterator.hpp"
#include "tenon/data/records/record.hpp"
#include "tenon/data/records/tfrecord_frame.hpp"

namespace tenon {
namespace detail {

// A valid header is looked for first, since a plain record of 35,615 bytes starts as gzip does.
inline std::unique_ptr<ByteStream> open_record_stream(const SharedFile& file) {
  constexpr std::size_t inflated_run = std::size_t{512} << 10;  // Each call to ISA-L recopies its window.
  const std::string start = file->start(record_header_bytes);
  if (starts_as_record(start) || !(starts_as_gzip(start) || starts_as_zlib(start))) {
    return std::make_unique<FileStream>(FileRegion::whole(file));
  }
  const Wrapper wrapper = starts_as_gzip(start) ? Wrapper::gzip : Wrapper::zlib;
  return std::make_unique<InflateStream>(FileRegion::whole(file), wrapper, inflated_run);
}

/// Reads the next payload, if the stream holds another.
inline std::optional<Record> read_record(ByteStream& stream, const ReadLimits& limits) {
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

/// The records of a TFRecord file, plain, GZIP or ZLIB, with every CRC checked. It is `Resumable`: a plain
/// file is resumed by seeking, and a compressed one by inflating what came before.
class TfRecordReader {
 public:
  explicit TfRecordReader(const std::filesystem::path& path, const ReadLimits& limits = {})
      : name_{std::make_shared<const std::string>(detail::InputFile{path}.name())}, limits_{limits} {}

  /// Opens the file for one pass.
  auto begin() {
    reached_ = std::exchange(start_, {});
    return detail::PullIterator<Pass>{Pass{*this}};
  }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  void start_epoch(std::uint64_t /*epoch*/) { start_ = reached_ = {}; }
  [[nodiscard]] Position position() const { return {reached_.record, reached_.offset}; }
  void restore(const Position& position) {
    if (position.size() != 2) detail::fail(*name_, ": cannot resume: the position is not a TfRecordReader's");
    start_ = reached_ = {.record = position[0], .offset = position[1]};
  }

 private:
  struct Place {
    std::uint64_t record = 0;
    std::uint64_t offset = 0;  // In the decompressed bytes.
  };

  class Pass {
   public:
    explicit Pass(TfRecordReader& reader)
        : reader_{&reader},
          stream_{detail::open_record_stream(detail::open_file(*reader.name_))},
          at_{reader.reached_} {
      detail::located([this] { return where(); },
                      [this] {
                        if (stream_->skip(at_.offset) < at_.offset)
                          detail::fail("cannot resume: the file ends before this");
                      });
    }

    std::optional<Record> next() {
      auto record = detail::located([this] { return where(); },
                                    [this] { return detail::read_record(*stream_, reader_->limits_); });
      if (!record) return std::nullopt;
      record->from = Origin{.source = reader_->name_, .unit = "record", .index = at_.record++};
      at_.offset += detail::record_header_bytes + record->bytes().size() + detail::record_footer_bytes;
      reader_->reached_ = at_;
      return record;
    }

   private:
    [[nodiscard]] std::string where() const {
      return detail::text(*reader_->name_, ", record ", at_.record, " at offset ", at_.offset);
    }

    TfRecordReader* reader_;
    std::unique_ptr<detail::ByteStream> stream_;
    Place at_;
  };

  std::shared_ptr<const std::string> name_;
  ReadLimits limits_;
  Place start_;
  Place reached_;
};

}  // namespace tenon
