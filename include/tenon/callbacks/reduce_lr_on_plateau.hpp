#pragma once

#include <algorithm>
#include <string>

#include "tenon/callbacks/monitor.hpp"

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

  class Hooks;
};

class ReduceLROnPlateau::Hooks final : public detail::Hooks {
  static constexpr std::string_view owner = "ReduceLROnPlateau";

 public:
  TENON_COLD Hooks(const ReduceLROnPlateau& given, TrainingRun& run)
      : detail::Hooks{"reduce_lr_on_plateau"},
        options_{given},
        monitor_{owner, given.monitor, given.goal, given.min_delta, run} {
    if (!(given.factor > 0 && given.factor < 1)) {
      detail::fail(owner, ": factor must be above 0 and below 1, not ", given.factor);
    }
    detail::check_not_negative(owner, "patience", given.patience);
    detail::check_not_negative(owner, "cooldown", given.cooldown);
    detail::check_not_negative(owner, "min_lr", given.min_lr);
    run.log_learning_rate();
  }

  TENON_COLD void state(const Keeper& keep) override {
    monitor_.state(keep);
    keep("waited", waited_);
    keep("cooling", cooling_);
  }

  TENON_COLD void on_epoch_end(TrainingRun& run) override {
    if (cooling_ > 0) --cooling_;
    if (monitor_.improves(run)) {
      waited_ = 0;
    } else if (cooling_ == 0 && ++waited_ >= options_.patience && run.learning_rate() > options_.min_lr) {
      run.set_learning_rate(std::max(run.learning_rate() * options_.factor, options_.min_lr));
      run.note(detail::text("Lowered the learning rate to ", run.learning_rate(), '.'));
      cooling_ = options_.cooldown;
      waited_ = 0;
    }
  }

 private:
  const ReduceLROnPlateau& options_;
  detail::Monitor monitor_;
  int waited_ = 0;
  int cooling_ = 0;
};

}  // namespace tenon
