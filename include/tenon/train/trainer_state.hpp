#pragma once

#include <cstdint>

#include "tenon/core/run/checkpoint.hpp"
#include "tenon/train/step/training_step.hpp"

// What a trainer puts in a checkpoint: weights, optimizer slots, and the numbers that the device keeps.

namespace tenon::detail {

enum class TensorSet : std::uint8_t {
  statistics,  ///< The weights that layers update by themselves.
  weights,
  all,  ///< The weights and the optimizer's state.
};

/// They are still on the device.
TENON_LAZY_ENTRY Checkpoint tensors_of(const TrainingStep& step, TensorSet which);
TENON_LAZY_ENTRY void set_tensors(TrainingStep& step, TensorSet which, const Checkpoint& from);

TENON_LAZY_ENTRY Checkpoint save_trainer(TrainingStep& step);
/// Checks everything before it changes anything.
TENON_LAZY_ENTRY void restore_trainer(TrainingStep& step, const Checkpoint& from);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/train/trainer_state.ipp"
#endif
