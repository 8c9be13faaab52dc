#pragma once

#include <filesystem>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/image/image_pair.hpp"
#include "tenon/data/image/read.hpp"

namespace tenon {

struct ImageListOptions {
  /// Where the data set is on this machine. It replaces the part of each listed path that is foreign.
  std::filesystem::path root{};
  DrawnOn mask_drawn_on = DrawnOn::unknown;
};

/// Reads a list with an image and its mask on each line, and checks every file's header. Without a root,
/// relative paths start at the list's folder.
TENON_LAZY_ENTRY TENON_COLD std::vector<ImagePair> image_pairs(const std::filesystem::path& list,
                                                               const ImageListOptions& options = {});

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/image/image_pairs.ipp"
#endif
