#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/io/file.hpp"

namespace tenon::detail {

/// Makes the folder if need be, and proves that files can be made in it.
TENON_COLD inline void prepare_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && !os::may_write_in(folder.c_str())) error.assign(errno, std::generic_category());
  if (error) fail(folder.string(), ": cannot write in this folder: ", error.message());
}

/// A file that only grows, and that other programs may read meanwhile.
class LogFile {
 public:
  TENON_COLD explicit LogFile(const std::filesystem::path& path)
      : name_{path.string()}, handle_{os::open(path.c_str(), os::Access::append)} {
    if (!handle_) fail(name_, ": cannot write: ", system_message());
  }

  TENON_COLD void append(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), handle_.get()) != bytes.size() ||
        std::fflush(handle_.get()) != 0) {
      fail(name_, ": cannot write: ", system_message());
    }
  }

 private:
  std::string name_;
  FileHandle handle_;
};

}  // namespace tenon::detail
