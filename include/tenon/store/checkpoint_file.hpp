#pragma once

#include <filesystem>

#include "tenon/core/run/checkpoint.hpp"

// A checkpoint file is a weights file with more arrays, whose names start with "checkpoint/".

namespace tenon {

/// The file is not whole. An older checkpoint may be.
struct Damaged : Error {
  using Error::Error;
};

/// Writes atomically and durably. If it fails, whatever was at `path` is still whole.
TENON_LAZY_ENTRY void write_checkpoint(const std::filesystem::path& path, Checkpoint checkpoint);

/// Checks the whole file, and keeps it open: each array is read when it is wanted.
TENON_LAZY_ENTRY Checkpoint read_checkpoint(const std::filesystem::path& path);

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/store/checkpoint_file.ipp"
#endif
