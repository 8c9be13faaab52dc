#pragma once

#include <filesystem>
#include <string>

#include "tenon/core/function_ref.hpp"
#include "tenon/core/saved_array.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/interop/keras/description.hpp"

namespace tenon {

struct KerasOptions {
  /// The network goes on after the file's last layer, and the layers that follow keep their weights.
  bool new_head = false;
  /// The file's model ends at the layer of this name. What follows it in the file is not read.
  std::string up_to{};
  /// For a file that holds only weights: its model's `to_json()`, or a whole saved model of the same layers.
  std::filesystem::path architecture{};
  /// Go by the order and the shapes of the weights alone: for a model with layers that you have ported by
  /// hand.
  bool ignore_configuration = false;
  ReadLimits limits{};
};

namespace detail::keras {

/// Gives `replace` the network's `weights`, with the file's in the place of those that it has.
void load(const std::filesystem::path& path, NetworkWalk network, SavedArrays weights,
          const KerasOptions& options, FunctionRef<void(const SavedArrays&)> replace);

}  // namespace detail::keras
}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/interop/keras/load.ipp"
#endif
