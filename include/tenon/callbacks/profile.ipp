#pragma once

#include "tenon/callbacks/profile.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <string>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/report/layer_timer.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {
namespace detail {

TENON_LAZY class ProfileHooks final : public Hooks {
 public:
  TENON_COLD ProfileHooks(const Profile& given, TrainingRun& run)
      : Hooks{"profile"},
        options_{given},
        step_{run.state.step},
        layers_{step_},
        reported_{given.steps == 0} {
    check_not_negative("Profile", "steps", given.steps);
    if (given.out == nullptr) fail("Profile needs a stream to write to");
  }
  ~ProfileHooks() override { step_.engine().observer = nullptr; }

  TENON_COLD void on_step_end(TrainingRun& run) override {
    if (reported_) return;
    const bool was_layered = layered_;
    if (was_layered) layers_.end_step();
    const bool in_window = layers_.steps() < options_.steps;
    // Within the window a GPU is waited for, which shows how long a step takes when it has its data.
    if (in_window && step_.spec.asynchronous) static_cast<void>(step_.read());
    if (run.state.source.waited && !was_layered) {
      const double wall = seconds_now() - step_started_;
      const double waited = std::chrono::duration<double>(*run.state.source.waited).count();
      if (in_window) fastest_ = std::min(fastest_, wall - waited);
      wall_ += wall;
      waited_ += waited;
      ++plain_steps_;
    }
    layered_ = in_window && !was_layered;
    step_.engine().observer = layered_ ? &layers_ : nullptr;
    run.state.source.waited.emplace();
    step_started_ = seconds_now();
  }

  void on_epoch_begin(TrainingRun& /*run*/) override { step_started_ = seconds_now(); }

  /// A short epoch may not have brought a step of each kind yet.
  TENON_COLD void on_epoch_end(TrainingRun& run) override {
    if (!reported_ && plain_steps_ > 0) report(run);
  }

  TENON_COLD void on_train_end(TrainingRun& run) override {
    if (!reported_) report(run);
  }

 private:
  TENON_COLD void report(TrainingRun& run) {
    reported_ = true;
    step_.engine().observer = nullptr;
    run.state.source.waited.reset();
    if (plain_steps_ == 0) {
      *options_.out << "No profile: it needs at least three steps." << std::endl;
      return;
    }
    const bool asynchronous = step_.spec.asynchronous;
    *options_.out << text("Profile of ", layers_.steps(), " steps on ", step_.store->device->describe(), '\n',
                          layers_.table(asynchronous ? "GPU" : "CPU"),
                          step_.layout.eager ? "Backward includes each layer's update.\n" : "",
                          verdict(asynchronous))
                  << std::endl;
  }

  [[nodiscard]] TENON_COLD std::string verdict(bool asynchronous) const {
    const double wall = wall_ / plain_steps_;
    double waited = waited_ / plain_steps_;
    // A GPU goes on working while the host waits, until it runs dry.
    if (asynchronous && std::isfinite(fastest_)) waited = std::clamp(wall - fastest_, 0.0, waited);
    const double share = waited / wall;
    return text("Of each ordinary step, ", fixed_text(1e3 * waited, 3), " ms went on waiting for data and ",
                fixed_text(1e3 * (wall - waited), 3), " ms on computing.\nVerdict: ",
                share < 0.1 ? "computing is the limit; the data keeps up."
                            : text(share < 0.5 ? "the data is slowing the run" : "the data is the limit",
                                   " (", fixed_text(100 * share, 0),
                                   "% of the time); try map(f, Workers{}) and prefetch."));
  }

  const Profile& options_;
  TrainingStep& step_;
  LayerTimer<> layers_;
  bool layered_ = false;
  bool reported_;

  /// Over the ordinary steps but the first, which warms up.
  double step_started_ = 0;
  double wall_ = 0;
  double waited_ = 0;
  double fastest_ = HUGE_VAL;
  int plain_steps_ = 0;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::unique_ptr<detail::Hooks> Profile::hooks(TrainingRun& run) const {
  return std::unique_ptr<detail::Hooks>{new detail::ProfileHooks<>{*this, run}};
}

}  // namespace tenon
