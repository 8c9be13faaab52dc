#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <string>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/report/layer_timer.hpp"

namespace tenon {

/// After the first epoch, prints where each layer ran and what it cost, and whether the data kept up.
struct Profile {
  /// How many steps are timed layer by layer. They alternate with ordinary ones. 0 turns the profile off.
  int steps = 20;
  std::ostream* out = &std::cout;

  class Hooks;
};

class Profile::Hooks final : public detail::Hooks {
 public:
  TENON_COLD Hooks(const Profile& given, TrainingRun& run)
      : detail::Hooks{"profile"}, options_{given}, run_{run}, layers_{run.core}, reported_{given.steps == 0} {
    detail::check_not_negative("Profile", "steps", given.steps);
    if (given.out == nullptr) detail::fail("Profile needs a stream to write to");
  }
  ~Hooks() override { run_.core.observe(nullptr); }

  TENON_COLD void on_step_end(TrainingRun& run) override {
    if (reported_) return;
    const bool was_layered = layered_;
    if (was_layered) layers_.end_step();
    const bool in_window = layers_.steps() < options_.steps;
    // Within the window a GPU is waited for, which shows how long a step takes when it has its data.
    if (in_window && run.core.layout.asynchronous) run.core.read();
    if (run.supply.waited && !was_layered) {
      const double wall = detail::seconds_now() - step_started_;
      const double waited = std::chrono::duration<double>(*run.supply.waited).count();
      if (in_window) fastest_ = std::min(fastest_, wall - waited);
      wall_ += wall;
      waited_ += waited;
      ++plain_steps_;
    }
    layered_ = in_window && !was_layered;
    run.core.observe(layered_ ? &layers_ : nullptr);
    run.supply.waited.emplace();
    step_started_ = detail::seconds_now();
  }

  void on_epoch_begin(TrainingRun& /*run*/) override { step_started_ = detail::seconds_now(); }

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
    run.core.observe(nullptr);
    run.supply.waited.reset();
    if (plain_steps_ == 0) {
      *options_.out << "No profile: it needs at least three steps." << std::endl;
      return;
    }
    const bool asynchronous = run.core.layout.asynchronous;
    *options_.out << detail::text("Profile of ", layers_.steps(), " steps on ", run.core.device(), '\n',
                                  layers_.table(asynchronous ? "GPU" : "CPU"),
                                  run.core.layout.gradients == nullptr
                                      ? "Backward includes each layer's update.\n"
                                      : "",
                                  verdict(asynchronous))
                  << std::endl;
  }

  [[nodiscard]] TENON_COLD std::string verdict(bool asynchronous) const {
    const double wall = wall_ / plain_steps_;
    double waited = waited_ / plain_steps_;
    // A GPU goes on working while the host waits, until it runs dry.
    if (asynchronous && std::isfinite(fastest_)) waited = std::clamp(wall - fastest_, 0.0, waited);
    const double share = waited / wall;
    return detail::text(
        "Of each ordinary step, ", detail::fixed_text(1e3 * waited, 3), " ms went on waiting for data and ",
        detail::fixed_text(1e3 * (wall - waited), 3), " ms on computing.\nVerdict: ",
        share < 0.1 ? "computing is the limit; the data keeps up."
                    : detail::text(share < 0.5 ? "the data is slowing the run" : "the data is the limit",
                                   " (", detail::fixed_text(100 * share, 0),
                                   "% of the time); try map(f, Workers{}) and prefetch."));
  }

  const Profile& options_;
  TrainingRun& run_;
  detail::LayerTimer layers_;
  bool layered_ = false;
  bool reported_;

  /// Over the ordinary steps but the first, which warms up.
  double step_started_ = 0;
  double wall_ = 0;
  double waited_ = 0;
  double fastest_ = HUGE_VAL;
  int plain_steps_ = 0;
};

}  // namespace tenon
