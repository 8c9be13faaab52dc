#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/io/file.hpp"

namespace tenon {

/// Writes a hidden file beside `path`, which takes its place at `commit`. Whatever happens, a crash or a full
/// disk included, `path` holds all of its old content or all of the new. Missing folders are made.
class AtomicFile {
 public:
  TENON_COLD explicit AtomicFile(const std::filesystem::path& path) : name_{path.string()} {
    std::error_code error;
    target_ = std::filesystem::absolute(path, error);
    if (!error) target_ = std::filesystem::weakly_canonical(target_, error);  // Keeps a symbolic link one.
    if (!error) std::filesystem::create_directories(target_.parent_path(), error);
    if (error) fail(error.message());
    const auto old = std::filesystem::status(target_, error);
    if (exists(old) && !is_regular_file(old)) fail("it is a folder or a device");
    for (int attempt = 0; !handle_; ++attempt) {
      temporary_ =
          target_.parent_path() / detail::text(".tenon-", detail::os::process_id(), '-', attempt, ".tmp");
      handle_.reset(detail::os::open(temporary_.c_str(), detail::os::Access::create));
      if (!handle_ && errno != EEXIST) fail(detail::system_message());
    }
    if (exists(old)) std::filesystem::permissions(temporary_, old.permissions(), error);
  }
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() {
    handle_.reset();  // Windows deletes no file that is open.
    std::error_code ignored;
    if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
  }

  void write(std::string_view bytes) {
    expect_open();
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), handle_.get()) != bytes.size()) {
      const std::string cause = detail::system_message();
      handle_.reset();  // A file with a gap must never be committed.
      fail(cause);
    }
  }

  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

  /// For a library that writes by name: closes the hidden file, and gives its name in UTF-8.
  [[nodiscard]] std::string hand_over() {
    close();
    handed_over_ = true;
    const std::u8string name = temporary_.u8string();
    return {name.begin(), name.end()};
  }

  void commit() {
    if (!std::exchange(handed_over_, false)) close();
    if (!detail::os::flush_file(temporary_.c_str())) fail(detail::system_message());
    std::error_code error;
    std::filesystem::rename(temporary_, target_, error);
    if (error) fail(error.message());
    temporary_.clear();
    if (!detail::os::flush_name(target_.c_str(), target_.parent_path().c_str()))
      fail(detail::system_message());
  }

  [[noreturn]] void fail(std::string_view cause) const { detail::fail(name_, ": cannot write: ", cause); }

 private:
  void expect_open() const {
    if (!handle_) fail("the file is already closed");
  }

  void close() {
    expect_open();
    if (std::fclose(handle_.release()) != 0) fail(detail::system_message());
  }

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  detail::FileHandle handle_;
  bool handed_over_ = false;
};

namespace detail {

inline void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file{path};
  file.write(bytes);
  file.commit();
}

}  // namespace detail
}  // namespace tenon
