#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/io/zip.hpp"

namespace tenon {

/// The arrays of a file that `numpy.savez` or `savez_compressed` wrote, in the order of the file. None is
/// read until it is asked for, so one that is refused does not block the others.
class NpzReader {
 public:
  TENON_COLD explicit NpzReader(const std::filesystem::path& path, const ReadLimits& limits = {})
      : name_{path.string()} {
    const auto file = detail::open_file(path);
    detail::located(name_, [&] {
      const detail::ZipDirectory directory{file};
      for (std::size_t i = 0; i < directory.size(); ++i) add(directory.member(i), limits);
    });
  }

  [[nodiscard]] auto begin() const { return arrays_.begin(); }
  [[nodiscard]] auto end() const { return arrays_.end(); }
  [[nodiscard]] std::size_t size() const { return arrays_.size(); }
  [[nodiscard]] bool contains(std::string_view key) const { return find(key) != nullptr; }

  /// The array saved under `key`. NumPy names those saved without one "arr_0", "arr_1" and so on.
  [[nodiscard]] TENON_COLD StoredArray operator[](std::string_view key) const {
    if (const StoredArray* array = find(key)) return *array;
    detail::fail(name_, ": expected an array named '", key, "', found ",
                 detail::listed(arrays_, [](const StoredArray& array) { return array.name(); }));
  }

 private:
  TENON_COLD void add(const detail::ZipMember& member, const ReadLimits& limits) {
    std::string key = member.name;
    if (key.ends_with('/') || key.starts_with("__MACOSX/")) return;
    const bool is_array = key.ends_with(".npy");
    if (is_array) key.resize(key.size() - 4);
    const auto open = [member, is_array] {
      if (!is_array) throw Unsupported{"expected an array, found a member whose name does not end in .npy"};
      return detail::ArrayDecoder{member.open(), detail::read_npy_header};
    };
    arrays_.emplace_back(key, name_ + ", array '" + key + "'", open, limits);
  }

  // The last of equal names wins, as in NumPy: it is the one that was appended to replace the others.
  [[nodiscard]] const StoredArray* find(std::string_view key) const {
    for (std::size_t i = arrays_.size(); i-- > 0;) {
      if (arrays_[i].name() == key) return &arrays_[i];
    }
    return nullptr;
  }

  std::string name_;
  std::vector<StoredArray> arrays_;
};

}  // namespace tenon
