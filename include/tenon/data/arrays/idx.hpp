#pragma once

#include <filesystem>

#include "tenon/data/arrays/array_rows.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon {

/// Opens a file in MNIST's format, gzipped or not, without reading its values.
StoredArray open_idx(const std::filesystem::path& path, const ReadLimits& limits = {});

/// Reads a whole IDX file as `T`.
template <Storable T = float>
xt::xarray<T> read_idx(const std::filesystem::path& path, const ReadLimits& limits = {}) {
  return open_idx(path, limits).as<T>();
}

/// The rows of an IDX file, one at a time.
template <Storable T = float>
struct IdxReader : ArrayRows<T> {
  explicit IdxReader(const std::filesystem::path& path, const ReadLimits& limits = {})
      : ArrayRows<T>{open_idx(path, limits)} {}
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/idx.ipp"
#endif
