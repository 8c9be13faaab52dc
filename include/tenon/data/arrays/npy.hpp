#pragma once

#include <filesystem>

#include "tenon/data/arrays/array_ref.hpp"
#include "tenon/data/arrays/array_rows.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon {

/// Opens a file that `numpy.save` wrote, without reading its values.
inline StoredArray open_npy(const std::filesystem::path& path, const ReadLimits& limits = {}) {
  return detail::open_array(path, detail::read_npy_header, limits);
}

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
inline void write_npy(const std::filesystem::path& path, const ArrayRef& array) {
  AtomicFile file{path};
  file.write(detail::npy_header(array.dtype(), array.shape()));
  file.write(array.bytes());
  file.commit();
}

}  // namespace tenon
