#pragma once

#include <zip.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/arrays/array_ref.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/zip.hpp"

namespace tenon {

struct NamedArray {
  std::string name;
  ArrayRef array;
};

struct NpzOptions {
  bool compressed = false;  ///< As `numpy.savez_compressed`.
};

namespace detail {

/// An archive in the making. libzip reads each member's source only when the archive is closed.
class NpzArchive {
 public:
  TENON_COLD explicit NpzArchive(AtomicFile& file)
      : file_{file}, archive_{zip_open(file.hand_over().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr)} {
    if (!archive_) file.fail(system_message());
  }

  [[nodiscard]] zip_t* get() const { return archive_.get(); }

  /// Takes over `source`, which gives the bytes of an NPY file.
  void add(const std::string& name, zip_source_t* source, bool compressed, const char* suffix = ".npy") {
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

TENON_COLD inline void write_npz_members(AtomicFile& file, const std::vector<NamedArray>& arrays,
                                         bool compressed) {
  std::vector<std::string> headers(arrays.size());
  NpzArchive archive{file};
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const auto& [name, array] = arrays[i];
    headers[i] = npy_header(array.dtype(), array.shape());
    const std::string_view values = array.bytes();
    const std::array<zip_buffer_fragment_t, 2> parts{
        {{c_bytes(headers[i].data()), headers[i].size()}, {c_bytes(values.data()), values.size()}}};
    archive.add(name, zip_source_buffer_fragment(archive.get(), parts.data(), values.empty() ? 1 : 2, 0),
                compressed);
  }
  archive.close();
}

}  // namespace detail

/// Writes an NPZ file atomically: `write_npz("shard.npz", {{"input", x}, {"output", y}})`.
inline void write_npz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays,
                      NpzOptions options = {}) {
  AtomicFile file{path};
  if (arrays.empty()) {
    file.write("PK\5\6" + std::string(18, '\0'));  // libzip would delete an empty archive instead.
  } else {
    detail::write_npz_members(file, arrays, options.compressed);
  }
  file.commit();
}

}  // namespace tenon
