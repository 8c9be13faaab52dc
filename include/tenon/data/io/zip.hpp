#pragma once

#include <isa-l/crc.h>
#include <zip.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/file.hpp"
#include "tenon/data/io/inflate.hpp"

// libzip reads the directory. The members go through ISA-L, whose inflate and CRC are several times faster.

namespace tenon::detail {

using ZipArchive = CHandle<zip_t, zip_discard>;

/// Takes the message out of a libzip error.
TENON_COLD inline std::string zip_message(zip_error_t& error) {
  std::string message = zip_error_strerror(&error);
  zip_error_fini(&error);
  return message;
}

/// A source's answer to ZIP_SOURCE_STAT.
inline zip_int64_t describe_source(void* answer, std::uint64_t size) {
  auto& stat = *static_cast<zip_stat_t*>(answer);
  stat.size = size;
  stat.valid |= ZIP_STAT_SIZE;
  return sizeof stat;
}

/// Holds a member's content to the size and CRC-32 that the directory gives.
class CheckedStream final : public ByteStream {
 public:
  CheckedStream(std::unique_ptr<ByteStream> content, std::uint64_t size, std::uint32_t crc)
      : ByteStream{1}, content_{std::move(content)}, left_{size}, expected_crc_{crc} {
    content_->expect(size, "the member");
  }

 private:
  std::size_t produce(std::span<char> out) override {
    out = out.first(std::min<std::uint64_t>(out.size(), left_));
    content_->read_exactly(out, "the member");
    crc_ = crc32_gzip_refl(crc_, c_bytes(out.data()), out.size());
    left_ -= out.size();
    if (left_ == 0 && crc_ != expected_crc_) fail("corrupt: the CRC-32 does not match");
    return out.size();
  }

  [[nodiscard]] std::uint64_t unproduced() const override { return left_; }

  TENON_COLD std::uint64_t jump(std::uint64_t count) override {
    const Scratch discarded{std::min<std::uint64_t>({count, left_, chunk_bytes})};
    return produce(discarded.span());
  }

  std::unique_ptr<ByteStream> content_;
  std::uint64_t left_;
  std::uint32_t expected_crc_;
  std::uint32_t crc_ = 0;
};

struct ZipMember {
  std::string name;
  FileRegion stored;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool deflated = false;
  std::string refusal;  ///< Why this member cannot be read, if it cannot.

  [[nodiscard]] TENON_COLD std::unique_ptr<ByteStream> open() const {
    if (!refusal.empty()) fail(refusal);
    auto content =
        deflated ? make_stream<InflateStream>(stored, Wrapper::none) : make_stream<FileStream>(stored);
    return make_stream<CheckedStream>(std::move(content), size, crc);
  }
};

/// An InputFile as libzip wants it: a source with a position.
struct ZipSource {
  SharedFile file;
  std::uint64_t offset = 0;
  zip_error_t error{};

  TENON_COLD static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& source = *static_cast<ZipSource*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT: return describe_source(data, source.file->size());
      case ZIP_SOURCE_READ: return source.read(static_cast<char*>(data), size);
      case ZIP_SOURCE_SEEK: return source.seek(data, size);
      case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(source.offset);
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&source.error, data, size);
      default: return 0;  // Opening, closing and freeing.
    }
  }

 private:
  zip_int64_t read(char* out, std::uint64_t most) try {
    const std::uint64_t count = std::min(most, file->size() - offset);
    file->read(offset, {out, count});
    offset += count;
    return static_cast<zip_int64_t>(count);
  } catch (...) {  // It must not unwind through C.
    zip_error_set(&error, ZIP_ER_READ, errno);
    return -1;
  }

  zip_int64_t seek(void* request, zip_uint64_t size) {
    const zip_int64_t to = zip_source_seek_compute_offset(offset, file->size(), request, size, &error);
    if (to < 0) return -1;
    offset = static_cast<std::uint64_t>(to);
    return 0;
  }
};

class ZipDirectory {
 public:
  TENON_COLD explicit ZipDirectory(SharedFile file) : file_{std::move(file)} {
    if (file_->size() == 0) fail("expected a ZIP archive, found an empty file");
    zip_error_t error;
    zip_error_init(&error);
    CHandle<zip_source_t, zip_source_free> handle{
        zip_source_function_create(ZipSource::serve, &source_, &error)};
    if (!handle) fail("cannot open: ", zip_message(error));
    archive_.reset(zip_open_from_source(handle.get(), ZIP_RDONLY, &error));
    if (!archive_) {
      fail(file_->start(2) == "PK" ? "truncated or corrupt ZIP archive" : "expected a ZIP archive", " (",
           zip_message(error), ')');
    }
    handle.release();  // The archive owns it now.
  }
  ZipDirectory(const ZipDirectory&) = delete;
  ZipDirectory& operator=(const ZipDirectory&) = delete;

  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(zip_get_num_entries(archive_.get(), 0));
  }

  [[nodiscard]] TENON_COLD ZipMember member(std::size_t index) const {
    zip_stat_t entry;
    if (zip_stat_index(archive_.get(), index, 0, &entry) != 0) fail(zip_strerror(archive_.get()));
    ZipMember member{.name = entry.name,
                     .stored = {},
                     .size = entry.size,
                     .crc = entry.crc,
                     .deflated = entry.comp_method == ZIP_CM_DEFLATE,
                     .refusal = {}};
    try {
      if (entry.encryption_method != ZIP_EM_NONE) fail("it is encrypted");
      if (!member.deflated && entry.comp_method != ZIP_CM_STORE) {
        fail("expected it stored or deflated, found ZIP compression method ", entry.comp_method);
      }
      member.stored = locate(index, entry.comp_size);
    } catch (const Error& error) {
      member.refusal = error.what();
    }
    return member;
  }

 private:
  // libzip does not tell where a member's bytes start, but reading the first leaves its source just past it.
  [[nodiscard]] TENON_COLD FileRegion locate(std::size_t index, std::uint64_t size) const {
    if (size == 0) return {.file = file_, .offset = 0, .size = 0};
    const CHandle<zip_file_t, zip_fclose> raw{zip_fopen_index(archive_.get(), index, ZIP_FL_COMPRESSED)};
    char first = 0;
    if (!raw || zip_fread(raw.get(), &first, 1) != 1) fail("corrupt: the archive does not hold this member");
    const std::uint64_t offset = source_.offset - 1;
    if (size > file_->size() - offset) {
      fail("truncated: the member claims ", size, " bytes, more than the archive holds");
    }
    return {.file = file_, .offset = offset, .size = size};
  }

  SharedFile file_;
  mutable ZipSource source_{file_};  // libzip moves its position.
  ZipArchive archive_;
};

}  // namespace tenon::detail
