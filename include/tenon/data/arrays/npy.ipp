#pragma once

#include <filesystem>

#include "tenon/core/config.hpp"
#include "tenon/data/arrays/npy.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/io/atomic_file.hpp"

namespace tenon {

TENON_COMPILED StoredArray open_npy(const std::filesystem::path& path, const ReadLimits& limits) {
  return detail::open_array(path, detail::read_npy_header, limits);
}

TENON_COMPILED void write_npy(const std::filesystem::path& path, const ArrayRef& array) {
  AtomicFile file{path};
  file.write(detail::npy_header(array.dtype(), array.shape()));
  file.write(array.bytes());
  file.commit();
}

}  // namespace tenon
