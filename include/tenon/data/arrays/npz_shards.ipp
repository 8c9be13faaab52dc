#pragma once

#include <filesystem>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/npz_shards.hpp"
#include "tenon/data/io/folder.hpp"

namespace tenon {

TENON_LAZY_ENTRY std::vector<NpzShard> npz_shards(const std::filesystem::path& folder, const ShardKeys& keys,
                                                  const ReadLimits& limits) {
  std::vector<NpzShard> shards;
  for (const auto& entry : detail::list_folder(folder)) {
    if (detail::lower_case(entry.path().extension().string()) == ".npz" && !detail::is_folder(entry)) {
      shards.push_back({.path = entry.path(), .keys = keys, .limits = limits});
    }
  }
  if (shards.empty()) detail::fail(folder.string(), ": expected .npz files in this folder, found none");
  return shards;
}

}  // namespace tenon
