#pragma once

#include <filesystem>
#include <memory>

#include "tenon/train/callback.hpp"

namespace tenon {

/// Writes event files under `folder/train` and `folder/validation`, for `tensorboard --logdir folder`.
struct TensorBoard {
  std::filesystem::path folder;
  /// The epochs from one set of weight histograms to the next; 0 is never.
  int histogram_freq = 0;
  /// Adds pictures of the kernels to the histograms.
  bool write_images = false;
  bool write_graph = true;

  // For `fit`.
  static constexpr bool writes_output = true;
  TENON_LAZY_ENTRY [[nodiscard]] std::unique_ptr<detail::Hooks> hooks(TrainingRun& run) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/callbacks/tensorboard.ipp"
#endif
