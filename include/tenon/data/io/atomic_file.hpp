#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/file.hpp"

namespace tenon {

/// Writes a hidden file beside `path`, which takes its place at `commit`. Whatever happens, a crash or a full
/// disk included, `path` holds all of its old content or all of the new. Missing folders are made.
class AtomicFile {
 public:
  TENON_LAZY_ENTRY TENON_COLD explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);

  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

  /// For a library that writes by name: closes the hidden file, and gives its name in UTF-8.
  [[nodiscard]] std::string hand_over();

  void commit();

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void expect_open() const;

  void close();

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  detail::FileHandle handle_;
  bool handed_over_ = false;
};

namespace detail {

void write_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace detail
}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/io/atomic_file.ipp"
#endif
