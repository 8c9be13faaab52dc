#pragma once

#include <concepts>
#include <filesystem>

#include "tenon/model/weight_store.hpp"

namespace tenon {
namespace detail {

void write_weight_arrays(const std::filesystem::path& path, const SavedArrays& arrays);
TENON_LAZY_ENTRY void load_into(WeightStore& store, const std::filesystem::path& path);

}  // namespace detail

/// Writes weights atomically and durably. Non-finite ones are refused, lest they replace a file that loads.
template <std::floating_point T>
void write_weights(const std::filesystem::path& path, const Weights<T>& weights) {
  detail::write_weight_arrays(path, detail::viewed(weights));
}

/// Reads a weights file, or the weights in a checkpoint, without a model.
template <std::floating_point T = float>
TENON_COLD Weights<T> read_weights(const std::filesystem::path& path);

/// Saves a model's weights as an NPZ that NumPy opens. If this fails, the old file is still whole.
template <class Model>
void save_weights(const Model& model, const std::filesystem::path& path) {
  detail::write_weight_arrays(path, model.store()->arrays());
}

/// Loads every weight of a model, or none: names and shapes must match exactly.
template <class Model>
void load_weights(Model& model, const std::filesystem::path& path) {
  detail::load_into(*model.store(), path);
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/store/weights.ipp"
#endif
