#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/io/atomic_file.hpp"

namespace tenon {
namespace detail {

TENON_COLD TENON_COMPILED void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file{path};
  file.write(bytes);
  file.commit();
}

}  // namespace detail

TENON_LAZY_ENTRY AtomicFile::AtomicFile(const std::filesystem::path& path) : name_{path.string()} {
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

TENON_COLD TENON_COMPILED AtomicFile::~AtomicFile() {
  handle_.reset();  // Windows deletes no file that is open.
  std::error_code ignored;
  if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
}

TENON_COMPILED void AtomicFile::write(std::string_view bytes) {
  expect_open();
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), handle_.get()) != bytes.size()) {
    const std::string cause = detail::system_message();
    handle_.reset();  // A file with a gap must never be committed.
    fail(cause);
  }
}

TENON_COLD TENON_COMPILED std::string AtomicFile::hand_over() {
  close();
  handed_over_ = true;
#if defined(_WIN32)
  return reinterpret_cast<const char*>(temporary_.u8string().c_str());
#else
  return temporary_.native();
#endif
}

TENON_COLD TENON_COMPILED void AtomicFile::commit() {
  if (!std::exchange(handed_over_, false)) close();
  if (!detail::os::flush_file(temporary_.c_str())) fail(detail::system_message());
  std::error_code error;
  std::filesystem::rename(temporary_, target_, error);
  if (error) fail(error.message());
  temporary_.clear();
  if (!detail::os::flush_name(target_.c_str(), target_.parent_path().c_str())) fail(detail::system_message());
}

TENON_COLD TENON_COMPILED void AtomicFile::fail(std::string_view cause) const {
  detail::fail(name_, ": cannot write: ", cause);
}

TENON_COLD TENON_COMPILED void AtomicFile::expect_open() const {
  if (!handle_) fail("the file is already closed");
}

TENON_COLD TENON_COMPILED void AtomicFile::close() {
  expect_open();
  if (std::fclose(handle_.release()) != 0) fail(detail::system_message());
}

}  // namespace tenon
