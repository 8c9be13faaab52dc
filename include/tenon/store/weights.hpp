#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/checkpoint.hpp"
#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/weights.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/store/array_file.hpp"

// A weights file is an NPZ with one array for each tensor, and the version of this layout.

namespace tenon {
namespace detail {

inline constexpr std::string_view weights_version_key = "format_version";
inline constexpr std::int64_t weights_version = 1;

TENON_COLD inline void check_weights_version(const NpzReader& npz, const std::string& file) {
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

template <std::floating_point T>
TENON_COLD void write_weight_arrays(const std::filesystem::path& path, SavedArrays arrays) {
  for (const auto& [name, array] : arrays) {
    if (const auto bad = array.template first_non_finite<T>())
      fail(path.string(), ": not saved, since '", name, "' holds ", *bad);
  }
  arrays.emplace(arrays.begin(), weights_version_key, weights_version_array());
  write_saved_arrays(path, arrays);
}

/// The weights in a weights file or a checkpoint, not yet read.
TENON_COLD inline std::vector<StoredArray> stored_weights(const std::filesystem::path& path) {
  const NpzReader npz{path};
  check_weights_version(npz, path.string());
  std::vector<StoredArray> weights;
  for (const StoredArray& stored : npz) {
    const std::string& name = stored.name();
    if (name != weights_version_key && !name.starts_with(Keeper::root)) weights.push_back(stored);
  }
  return weights;
}

}  // namespace detail

/// Writes weights atomically and durably. Non-finite ones are refused, lest they replace a file that loads.
template <std::floating_point T>
void write_weights(const std::filesystem::path& path, const Weights<T>& weights) {
  detail::write_weight_arrays<T>(path, detail::viewed(weights));
}

/// Reads a weights file, or the weights in a checkpoint, without a model.
template <std::floating_point T = float>
TENON_COLD Weights<T> read_weights(const std::filesystem::path& path) {
  Weights<T> weights;
  for (const StoredArray& stored : detail::stored_weights(path)) {
    const SavedArray array = detail::saved_as<T>(stored);
    std::vector<T> values = detail::within_memory(stored.origin(), array.size_bytes(),
                                                  [&] { return std::vector<T>(array.size()); });
    detail::located(path.string(), [&] { array.open()(detail::chars_of(values.data(), values.size())); });
    weights.push_back({stored.name(), array.shape, std::move(values)});
  }
  return weights;
}

/// Saves a model's weights as an NPZ that NumPy opens. If this fails, the old file is still whole.
template <class Model>
void save_weights(const Model& model, const std::filesystem::path& path) {
  detail::write_weight_arrays<typename Model::Scalar>(path, model.store()->arrays());
}

/// Loads every weight of a model, or none: names and shapes must match exactly.
template <class Model>
TENON_COLD void load_weights(Model& model, const std::filesystem::path& path) {
  SavedArrays arrays;
  for (const StoredArray& stored : detail::stored_weights(path))
    arrays.emplace_back(stored.name(), detail::saved_as<typename Model::Scalar>(stored));
  detail::located(path.string(), [&] { model.store()->replace(arrays); });
}

}  // namespace tenon
