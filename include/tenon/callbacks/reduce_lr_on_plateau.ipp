#pragma once

#include "tenon/callbacks/reduce_lr_on_plateau.hpp"

#include <algorithm>
#include <memory>
#include <string_view>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {
namespace detail {

TENON_LAZY class ReduceLROnPlateauHooks final : public Hooks {
  static constexpr std::string_view owner = "ReduceLROnPlateau";

 public:
  TENON_COLD ReduceLROnPlateauHooks(const ReduceLROnPlateau& given, TrainingRun& run)
      : Hooks{"reduce_lr_on_plateau"},
        options_{given},
        monitor_{owner, given.monitor, given.goal, given.min_delta, run} {
    if (!(given.factor > 0 && given.factor < 1)) {
      fail(owner, ": factor must be above 0 and below 1, not ", given.factor);
    }
    check_not_negative(owner, "patience", given.patience);
    check_not_negative(owner, "cooldown", given.cooldown);
    check_not_negative(owner, "min_lr", given.min_lr);
    if (!run.state.logs_value("learning_rate")) run.state.names.push_back(text("learning_rate"));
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
      run.note(text("Lowered the learning rate to ", run.learning_rate(), '.'));
      cooling_ = options_.cooldown;
      waited_ = 0;
    }
  }

 private:
  const ReduceLROnPlateau& options_;
  Monitor monitor_;
  int waited_ = 0;
  int cooling_ = 0;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::unique_ptr<detail::Hooks> ReduceLROnPlateau::hooks(TrainingRun& run) const {
  return std::unique_ptr<detail::Hooks>{new detail::ReduceLROnPlateauHooks<>{*this, run}};
}

}  // namespace tenon
