#pragma once

#include "tenon/store/weights.hpp"

#include <concepts>
#include <filesystem>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/store/array_file.hpp"
#include "tenon/store/weights_format.hpp"

namespace tenon {

TENON_COLD TENON_COMPILED void detail::write_weight_arrays(const std::filesystem::path& path,
                                                           const SavedArrays& arrays) {
  SavedArrays all(arrays.size() + 1);
  all.front() = {text(weights_version_key), weights_version_array()};
  for (auto next = all.begin(); const auto& [name, array] : arrays) {
    if (const auto bad = array.first_non_finite(array.dtype))
      fail(path.string(), ": not saved, since '", name, "' holds ", *bad);
    *++next = {name, array};
  }
  write_saved_arrays(path, all);
}

TENON_LAZY_ENTRY TENON_COLD void detail::load_into(WeightStore& store, const std::filesystem::path& path) {
  SavedArrays arrays;
  for (const StoredArray& stored : stored_weights(path))
    arrays.emplace_back(stored.name(), store.dtype() == dtype_of<float>() ? saved_as<float>(stored)
                                                                          : saved_as<double>(stored));
  located(path.string(), [&] { store.replace(arrays); });
}

template <std::floating_point T>
TENON_COLD Weights<T> read_weights(const std::filesystem::path& path) {
  Weights<T> weights;
  for (const StoredArray& stored : detail::stored_weights(path)) {
    const SavedArray array = detail::saved_as<T>(stored);
    std::vector<T> values = detail::within_memory(stored.origin(), array.size_bytes(),
                                                  [&] { return std::vector<T>(array.size()); });
    detail::located(path.string(),
                    [&] { array.open()({reinterpret_cast<char*>(values.data()), array.size_bytes()}); });
    weights.push_back({stored.name(), array.shape, std::move(values)});
  }
  return weights;
}

#if defined(TENON_PRECOMPILED)
template Weights<float> read_weights(const std::filesystem::path&);
template Weights<double> read_weights(const std::filesystem::path&);
#endif

}  // namespace tenon
