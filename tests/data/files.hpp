#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"

namespace files_test {

using Path = std::filesystem::path;
using Sizes = std::vector<std::size_t>;

inline Path fixture(std::string_view name) { return Path{TENON_FIXTURES} / "formats" / name; }

inline std::string content(const Path& path) {
  std::string bytes(file_size(path), '\0');
  std::ifstream{path, std::ios::binary}.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

/// A temporary folder. Only one may exist at a time.
class Folder {
 public:
  Folder() { create_directory(path_); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  [[nodiscard]] const Path& path() const { return path_; }
  Path operator/(std::string_view name) const { return path_ / name; }

  Path write(std::string_view name, std::string_view bytes) const {
    Path file = path_ / name;
    create_directories(file.parent_path());
    remove(file);  // Truncating would make some file systems flush.
    std::ofstream{file, std::ios::binary} << bytes;
    return file;
  }

 private:
  Path path_ = std::filesystem::temp_directory_path() /
               ("tenon-test-" + std::to_string(tenon::detail::os::process_id()));
};

template <class Array>
Sizes sizes(const Array& array) {
  return Sizes(array.shape().begin(), array.shape().end());
}

template <class Array>
auto flat(const Array& array) {
  return std::vector(array.data(), array.data() + array.size());
}

/// The message of the tenon::Error that `action` throws, or nothing.
template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const tenon::Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace files_test

/// Checks that an expression throws a tenon::Error whose message contains `part`.
#define CHECK_REFUSED(part, ...) \
  CHECK_THROWS_WITH_AS(static_cast<void>(__VA_ARGS__), doctest::Contains(part), tenon::Error)
