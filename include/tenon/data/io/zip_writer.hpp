#pragma once

#include <zip.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <forward_list>
#include <functional>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/zip.hpp"

namespace tenon::detail {

/// A member's bytes, which are fetched only while libzip is writing them.
class PendingMember {
 public:
  /// Puts the next bytes in place of the last, and none at the end. libzip asks for a few kilobytes at a
  /// time, which would be too little to wait for a GPU for.
  using Chunks = std::function<void(std::string& chunk)>;

  /// What the chunks throw goes to `failure`, because it must not unwind through C.
  PendingMember(std::uint64_t size, std::function<Chunks()> open, std::exception_ptr& failure)
      : size_{size}, open_{std::move(open)}, failure_{failure} {}

  TENON_COLD static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& member = *static_cast<PendingMember*>(self);
    try {
      switch (command) {
        case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
        case ZIP_SOURCE_STAT: return describe_source(data, member.size_);
        case ZIP_SOURCE_OPEN: return member.transfer_ = {member.open_()}, 0;
        case ZIP_SOURCE_READ: return member.read(static_cast<char*>(data), size);
        case ZIP_SOURCE_CLOSE: return std::exchange(member.transfer_, {}), 0;
        case ZIP_SOURCE_FREE: return 0;
        default: return -1;
      }
    } catch (...) {
      member.failure_ = std::current_exception();
      return -1;
    }
  }

 private:
  struct Transfer {
    Chunks next{};
    std::string chunk{};
    std::size_t offset = 0;
  };

  zip_int64_t read(char* out, std::size_t most) {
    auto& [next, chunk, offset] = transfer_;
    if (offset == chunk.size()) next(chunk), offset = 0;
    const std::size_t count = chunk.copy(out, most, offset);
    offset += count;
    return static_cast<zip_int64_t>(count);
  }

  std::uint64_t size_;
  std::function<Chunks()> open_;
  std::exception_ptr& failure_;
  Transfer transfer_;
};

/// An archive in the making. libzip reads each member's source only when the archive is closed.
class NpzArchive {
 public:
  TENON_COLD explicit NpzArchive(AtomicFile& file)
      : file_{file}, archive_{zip_open(file.hand_over().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr)} {
    if (!archive_) file.fail(system_message());
  }

  [[nodiscard]] zip_t* get() const { return archive_.get(); }

  /// Takes over `source`, which gives the bytes of an NPY file.
  TENON_COLD void add(const std::string& name, zip_source_t* source, bool compressed,
                      const char* suffix = ".npy") {
    constexpr zip_uint32_t level = 6;         // NumPy's. libzip's own default, 9, is several times slower.
    constexpr zip_uint16_t year_1980 = 0x21;  // A fixed date, so that equal arrays make equal files.
    const zip_int64_t added =
        source == nullptr ? -1 : zip_file_add(get(), (name + suffix).c_str(), source, ZIP_FL_ENC_UTF_8);
    if (added < 0) zip_source_free(source);
    const auto index = static_cast<zip_uint64_t>(added);
    if (added < 0 || zip_file_set_dostime(get(), index, 0, year_1980, 0) != 0 ||
        zip_set_file_compression(get(), index, compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE, level) != 0) {
      const bool repeated = zip_error_code_zip(zip_get_error(get())) == ZIP_ER_EXISTS;
      file_.fail(text("array '", name, "': ", repeated ? "the name is used twice" : zip_strerror(get())));
    }
  }

  TENON_COLD void add(const std::string& name, std::uint64_t size,
                      std::function<PendingMember::Chunks()> open, const char* suffix = ".npy") {
    PendingMember& member = pending_.emplace_front(size, std::move(open), failure_);
    add(name, zip_source_function(get(), PendingMember::serve, &member), false, suffix);
  }

  void close() {
    if (zip_close(get()) != 0) {
      if (failure_) std::rethrow_exception(failure_);
      file_.fail(zip_strerror(get()));
    }
    archive_.release();  // Closing freed it.
  }

 private:
  AtomicFile& file_;
  std::exception_ptr failure_;
  std::forward_list<PendingMember> pending_;
  ZipArchive archive_;
};

}  // namespace tenon::detail
