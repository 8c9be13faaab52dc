#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/run/checkpoint.hpp"
#include "tenon/data/arrays/npz.hpp"

// A weights file is an NPZ with one array for each tensor, and the version of this layout.

namespace tenon::detail {

inline constexpr std::string_view weights_version_key = "format_version";
inline constexpr std::int64_t weights_version = 1;

TENON_LAZY TENON_COLD void check_weights_version(const NpzReader& npz, const std::string& file) {
  if (!npz.contains(weights_version_key)) {
    fail(file, ": not a Tenon weights file: it has no array '", weights_version_key, "'");
  }
  const auto version = npz[weights_version_key].as<std::int64_t>();
  if (version.size() != 1 || *version.data() < 1) {
    fail(file, ": not a Tenon weights file: '", weights_version_key, "' is not a version number");
  }
  if (*version.data() > weights_version) {
    fail(file, ": its format version is ", *version.data(),
         ", and this release of Tenon reads up to version ", weights_version, "; update Tenon to load it");
  }
}

TENON_COLD inline SavedArray weights_version_array() {
  return SavedArray::of(dtype_of<std::int64_t>(), {},
                        {reinterpret_cast<const char*>(&weights_version), sizeof weights_version});
}

/// The weights in a weights file or a checkpoint, not yet read.
TENON_LAZY TENON_COLD std::vector<StoredArray> stored_weights(const std::filesystem::path& path) {
  const NpzReader npz{path};
  check_weights_version(npz, path.string());
  std::vector<StoredArray> weights;
  for (const StoredArray& stored : npz) {
    const std::string& name = stored.name();
    if (name != weights_version_key && !name.starts_with(Keeper::root)) weights.push_back(stored);
  }
  return weights;
}

}  // namespace tenon::detail
