#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon {

/// The arrays of a file that `numpy.savez` or `savez_compressed` wrote, in the order of the file. None is
/// read until it is asked for, so one that is refused does not block the others.
class NpzReader {
 public:
  TENON_LAZY_ENTRY TENON_COLD explicit NpzReader(const std::filesystem::path& path,
                                                 const ReadLimits& limits = {});

  [[nodiscard]] auto begin() const { return arrays_.begin(); }
  [[nodiscard]] auto end() const { return arrays_.end(); }
  [[nodiscard]] std::size_t size() const { return arrays_.size(); }
  [[nodiscard]] bool contains(std::string_view key) const { return find(key) != nullptr; }

  /// The array saved under `key`. NumPy names those saved without one "arr_0", "arr_1" and so on.
  [[nodiscard]] StoredArray operator[](std::string_view key) const;

 private:
  // The last of equal names wins, as in NumPy: it is the one that was appended to replace the others.
  [[nodiscard]] const StoredArray* find(std::string_view key) const;

  std::string name_;
  std::vector<StoredArray> arrays_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/npz.ipp"
#endif
