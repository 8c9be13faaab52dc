#pragma once

#include <string>
#include <string_view>

#include "tenon/callbacks/goal.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon::detail {

inline void check_not_negative(std::string_view owner, std::string_view option, double value) {
  if (!(value >= 0)) fail(owner, ": ", option, " must not be ", value);
}

/// Follows one logged value, and remembers its best.
class Monitor {
 public:
  TENON_COLD Monitor(std::string_view owner, const std::string& watched, Goal goal, double min_delta,
                     const TrainingRun& run)
      : name{watched}, min_delta_{min_delta} {
    check_not_negative(owner, "min_delta", min_delta);

    const bool held_out = name.starts_with("val_");
    if (!run.state.logs_value(name)) {
      std::string known;
      for (const std::string& logged : run.names()) known += text(known.empty() ? "" : ", ", logged);

      fail(owner, " monitors \"", name, "\", but this run logs only ", known,
           held_out && !run.state.logs_value("val_loss") ? ". Give fit a Validation, or monitor \"loss\""
                                                         : "");
    }
    const std::string kind = name.substr(held_out ? 4 : 0);
    if (goal == Goal::automatic && kind != "loss" && !kind.ends_with("accuracy") && kind != "mean_iou") {
      fail(owner, " cannot tell whether \"", name,
           "\" should rise or fall: set .goal to Goal::maximum or Goal::minimum");
    }
    sign_ = goal == Goal::minimum || (goal == Goal::automatic && kind == "loss") ? -1 : 1;
    best = -sign_ * HUGE_VAL;
  }

  /// Whether the epoch that has just ended beat the best by more than `min_delta`. A NaN never does.
  TENON_COLD bool improves(const TrainingRun& run) {
    const double value = run.history().epochs.back()[name];
    if (!(sign_ * value - min_delta_ > sign_ * best)) return false;
    best = value;
    best_epoch = run.epoch();
    return true;
  }

  /// The best of one value says nothing of another, so its name is part of the key.
  TENON_COLD void state(const Keeper& keep) {
    keep("best/" + name, best);
    keep("best_epoch/" + name, best_epoch);
  }

  const std::string name;
  double best = 0;
  int best_epoch = 0;

 private:
  double min_delta_;
  double sign_ = 1;
};

}  // namespace tenon::detail
