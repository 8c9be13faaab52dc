#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/pipeline/sample.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {

/// The names of the two arrays in each shard.
struct ShardKeys {
  std::string input = "input";
  std::string target = "output";
};

/// An NPZ file that holds one batch. Nothing is read until `load`, so shards are cheap to shuffle.
struct NpzShard {
  std::filesystem::path path;
  ShardKeys keys{};
  ReadLimits limits{};

  template <Storable Input = float, Storable Target = float>
  [[nodiscard]] Sample<xt::xarray<Input>, xt::xarray<Target>> load() const {
    const NpzReader npz{path, limits};
    Sample<xt::xarray<Input>, xt::xarray<Target>> batch{
        npz[keys.input].as<Input>(),
        npz[keys.target].as<Target>(),
        {.source = detail::source_name(path.string()), .unit = "sample", .batched = true}};
    const auto& inputs = batch.input.shape();
    const auto& targets = batch.target.shape();
    if (inputs.empty() || targets.empty() || inputs[0] != targets[0]) {
      detail::fail(path.string(), ": expected as many targets as inputs, found '", keys.input, "' ",
                   detail::shape_text(inputs), " and '", keys.target, "' ", detail::shape_text(targets));
    }
    return batch;
  }
};

/// The `.npz` files of a folder, in natural order: `shard_2` before `shard_10`. Other files are ignored.
TENON_LAZY_ENTRY TENON_COLD std::vector<NpzShard> npz_shards(const std::filesystem::path& folder,
                                                             const ShardKeys& keys = {},
                                                             const ReadLimits& limits = {});

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/npz_shards.ipp"
#endif
