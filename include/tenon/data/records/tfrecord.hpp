#pragma once

#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/dataset.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/io/pull_iterator.hpp"
#include "tenon/data/records/record.hpp"

namespace tenon {

/// The records of a TFRecord file, plain, GZIP or ZLIB, with every CRC checked. It is `Resumable`: a plain
/// file is resumed by seeking, and a compressed one by inflating what came before.
class TfRecordReader {
 public:
  TENON_LAZY_ENTRY explicit TfRecordReader(const std::filesystem::path& path, const ReadLimits& limits = {});

  /// Opens the file for one pass.
  TENON_LAZY auto begin() {
    reached_ = std::exchange(start_, {});
    return detail::PullIterator<Reader>{Reader{*this}};
  }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  void start_epoch(std::uint64_t /*epoch*/) { start_ = reached_ = {}; }
  [[nodiscard]] Position position() const { return {reached_.record, reached_.offset}; }
  TENON_LAZY_ENTRY void restore(const Position& position);

 private:
  struct Bookmark {
    std::uint64_t record = 0;
    std::uint64_t offset = 0;  // In the decompressed bytes.
  };

  class Reader {
   public:
    TENON_LAZY_ENTRY explicit Reader(TfRecordReader& file);

    TENON_LAZY_ENTRY std::optional<Record> next();

   private:
    TENON_LAZY_ENTRY [[nodiscard]] std::string where() const;

    TfRecordReader* file_;
    std::unique_ptr<detail::ByteStream> stream_;
    Bookmark at_;
  };

  std::shared_ptr<const std::string> name_;
  ReadLimits limits_;
  Bookmark start_;
  Bookmark reached_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/records/tfrecord.ipp"
#endif
