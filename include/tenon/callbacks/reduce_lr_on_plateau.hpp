#pragma once

#include <memory>
#include <string>

#include "tenon/callbacks/goal.hpp"
#include "tenon/train/callback.hpp"

namespace tenon {

/// Lowers the learning rate when a value stops improving, and logs each epoch's rate as "learning_rate".
struct ReduceLROnPlateau {
  std::string monitor = "val_loss";
  Goal goal = Goal::automatic;
  double min_delta = 1e-4;
  int patience = 10;
  /// Multiplies the rate.
  double factor = 0.1;
  /// The epochs after a change before patience is counted again.
  int cooldown = 0;
  double min_lr = 0;

  // For `fit`.
  static constexpr bool writes_output = false;
  TENON_LAZY_ENTRY [[nodiscard]] std::unique_ptr<detail::Hooks> hooks(TrainingRun& run) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/callbacks/reduce_lr_on_plateau.ipp"
#endif
