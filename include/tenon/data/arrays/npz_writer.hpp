#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/arrays/array_ref.hpp"

namespace tenon {

struct NamedArray {
  std::string name;
  ArrayRef array;
};

struct NpzOptions {
  bool compressed = false;  ///< As `numpy.savez_compressed`.
};

/// Writes an NPZ file atomically: `write_npz("shard.npz", {{"input", x}, {"output", y}})`.
TENON_LAZY_ENTRY TENON_COLD void write_npz(const std::filesystem::path& path,
                                           const std::vector<NamedArray>& arrays, NpzOptions options = {});

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/npz_writer.ipp"
#endif
