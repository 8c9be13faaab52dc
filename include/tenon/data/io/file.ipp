#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/io/file.hpp"

namespace tenon::detail {

TENON_LAZY_ENTRY InputFile::InputFile(const std::filesystem::path& path) : name_{path.string()} {
  std::error_code ignored;
  if (const auto found = std::filesystem::status(path, ignored); exists(found) && !is_regular_file(found)) {
    fail(name_, ": expected a file, found ", is_directory(found) ? "a folder" : "a pipe or device");
  }
  handle_.reset(os::open(path.c_str(), os::Access::read));
  const std::int64_t size = handle_ ? os::size_of(handle_.get()) : -1;
  if (size < 0) fail(name_, ": cannot open: ", system_message());
  size_ = static_cast<std::uint64_t>(size);
}

TENON_COMPILED void InputFile::read(std::uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const auto count = os::read_at(handle_.get(), offset, out);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail("cannot read: ", count < 0 ? system_message() : "the file shrank while open");
    offset += static_cast<std::uint64_t>(count);
    out = out.subspan(static_cast<std::size_t>(count));
  }
}

TENON_COMPILED std::string InputFile::start(std::uint64_t count) const {
  std::string bytes(count < size_ ? count : size_, '\0');
  read(0, bytes);
  return bytes;
}

TENON_COLD TENON_COMPILED SharedFile open_file(const std::filesystem::path& path) {
  return boxed<const InputFile>(path);
}

}  // namespace tenon::detail
