#pragma once

#include <memory>

#include "tenon/core/run/checkpoint.hpp"
#include "tenon/train/callback.hpp"

namespace tenon {

/// Continues from this checkpoint: `trainer.fit(data, options, Resume{read_checkpoint(path)})`.
struct Resume {
  Checkpoint from;

  // For `fit`.
  static constexpr bool writes_output = false;
  TENON_LAZY_ENTRY [[nodiscard]] std::unique_ptr<detail::Hooks> hooks(TrainingRun& run) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/callbacks/resume.ipp"
#endif
