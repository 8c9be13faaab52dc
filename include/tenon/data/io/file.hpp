#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"

namespace tenon::detail {

inline std::string system_message() { return std::generic_category().message(errno); }

/// A deleter that calls a C library's function.
template <auto Release>
struct ReleaseWith {
  void operator()(auto* handle) const { static_cast<void>(Release(handle)); }
};

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using FileHandle = std::unique_ptr<std::FILE, CloseFile>;

/// An open file, read by offset, so that any number of streams and threads can share it.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path) : name_{path.string()} {
    std::error_code ignored;
    if (const auto found = std::filesystem::status(path, ignored); exists(found) && !is_regular_file(found)) {
      fail(name_, ": expected a file, found ", is_directory(found) ? "a folder" : "a pipe or device");
    }
    handle_.reset(os::open(path.c_str(), os::Access::read));
    const std::int64_t size = handle_ ? os::size_of(handle_.get()) : -1;
    if (size < 0) fail(name_, ": cannot open: ", system_message());
    size_ = static_cast<std::uint64_t>(size);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void read(std::uint64_t offset, std::span<char> out) const {
    while (!out.empty()) {
      const auto count = os::read_at(handle_.get(), offset, out);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail("cannot read: ", count < 0 ? system_message() : "the file shrank while open");
      offset += static_cast<std::uint64_t>(count);
      out = out.subspan(static_cast<std::size_t>(count));
    }
  }

  /// The first `count` bytes, or all of a shorter file.
  [[nodiscard]] std::string start(std::uint64_t count) const {
    std::string bytes(count < size_ ? count : size_, '\0');
    read(0, bytes);
    return bytes;
  }

 private:
  std::string name_;
  FileHandle handle_;
  std::uint64_t size_ = 0;
};

using SharedFile = std::shared_ptr<const InputFile>;

inline SharedFile open_file(const std::filesystem::path& path) { return std::make_shared<InputFile>(path); }

}  // namespace tenon::detail
