#pragma once

#include <memory>
#include <string>

#include "tenon/callbacks/goal.hpp"
#include "tenon/train/callback.hpp"

namespace tenon {

/// Ends training once a value has stopped improving.
struct EarlyStopping {
  std::string monitor = "val_loss";
  Goal goal = Goal::automatic;
  /// A smaller gain than this is none.
  double min_delta = 0;
  /// How many epochs without a gain end the run.
  int patience = 0;
  /// The epochs at the start that are not judged.
  int start_from_epoch = 0;
  /// Ends with the best epoch's weights, stopped or not. Memory for a copy on the host is taken before the
  /// first step.
  bool restore_best_weights = false;

  // For `fit`.
  static constexpr bool writes_output = false;
  TENON_LAZY_ENTRY [[nodiscard]] std::unique_ptr<detail::Hooks> hooks(TrainingRun& run) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/callbacks/early_stopping.ipp"
#endif
