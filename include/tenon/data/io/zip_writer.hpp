#pragma once

#include <zip.h>

#include <string>

#include "tenon/core/config.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/zip.hpp"

namespace tenon::detail {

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

  void close() {
    if (zip_close(get()) != 0) file_.fail(zip_strerror(get()));
    static_cast<void>(archive_.release());  // NOLINT(bugprone-unused-return-value): closing freed it.
  }

 private:
  AtomicFile& file_;
  ZipArchive archive_;
};

}  // namespace tenon::detail
