#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/data/io/atomic_file.hpp"

namespace tenon {

/// How a whole TFRecord file is wrapped. TensorFlow calls these "", "GZIP" and "ZLIB".
enum class Compression : std::uint8_t { none, gzip, zlib };

namespace detail {
class Deflater;
}  // namespace detail

/// Writes a TFRecord file, which appears at `commit()`. Without that call, `path` is left as it was.
class TfRecordWriter {
 public:
  TENON_LAZY_ENTRY explicit TfRecordWriter(const std::filesystem::path& path,
                                           Compression compression = Compression::none);
  ~TfRecordWriter();

  void write(std::string_view payload);

  void commit();

 private:
  void put(std::string_view bytes);

  AtomicFile file_;
  std::unique_ptr<detail::Deflater> deflater_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/records/tfrecord_writer.ipp"
#endif
