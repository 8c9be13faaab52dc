#pragma once

#include <concepts>
#include <filesystem>

#include "tenon/core/config.hpp"
#include "tenon/core/saved_array.hpp"
#include "tenon/data/arrays/stored_array.hpp"

// Arrays that pass to and from an NPZ file a chunk at a time.

namespace tenon::detail {

/// Atomically and durably.
void write_saved_arrays(const std::filesystem::path& path, const SavedArrays& arrays);

/// An array of any type, read as T. One in Fortran order is held whole while it is open.
template <std::floating_point T>
TENON_COLD SavedArray saved_as(const StoredArray& stored);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/store/array_file.ipp"
#endif
