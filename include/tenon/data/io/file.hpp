#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>

#include "tenon/core/config.hpp"
#include "tenon/data/io/handle.hpp"

namespace tenon::detail {

inline std::string system_message() { return std::generic_category().message(errno); }

inline void close_file(std::FILE* file) { static_cast<void>(std::fclose(file)); }
using FileHandle = CHandle<std::FILE, close_file>;

/// An open file, read by offset, so that any number of streams and threads can share it.
class InputFile {
 public:
  TENON_LAZY_ENTRY TENON_COLD explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void read(std::uint64_t offset, std::span<char> out) const;

  /// The first `count` bytes, or all of a shorter file.
  [[nodiscard]] std::string start(std::uint64_t count) const;

 private:
  std::string name_;
  FileHandle handle_;
  std::uint64_t size_ = 0;
};

using SharedFile = std::shared_ptr<const InputFile>;

SharedFile open_file(const std::filesystem::path& path);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/io/file.ipp"
#endif
