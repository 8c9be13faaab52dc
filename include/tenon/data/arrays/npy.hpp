#pragma once

#include <filesystem>

#include "tenon/data/arrays/array_ref.hpp"
#include "tenon/data/arrays/array_rows.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon {

/// Opens a file that `numpy.save` wrote, without reading its values.
StoredArray open_npy(const std::filesystem::path& path, const ReadLimits& limits = {});

/// Reads a whole NPY file as `T`.
template <Storable T = float>
xt::xarray<T> read_npy(const std::filesystem::path& path, const ReadLimits& limits = {}) {
  return open_npy(path, limits).as<T>();
}

/// The rows of an NPY file, one at a time.
template <Storable T = float>
struct NpyReader : ArrayRows<T> {
  explicit NpyReader(const std::filesystem::path& path, const ReadLimits& limits = {})
      : ArrayRows<T>{open_npy(path, limits)} {}
};

/// Writes an NPY file atomically.
void write_npy(const std::filesystem::path& path, const ArrayRef& array);

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/npy.ipp"
#endif
