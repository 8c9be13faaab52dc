#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "tenon/core/math.hpp"
#include "tenon/optimizers/optimizers.hpp"

// A schedule is an option of a Trainer that multiplies the learning rate by a function of the number of steps
// taken. It runs on the device, and has no state to save.

namespace tenon {

/// A schedule of your own has `using Setting = Schedule;` and `double factor(std::int64_t steps) const`.
struct Schedule {
  using Setting = Schedule;
  [[nodiscard]] TENON_KERNEL static double factor(std::int64_t /*steps*/) { return 1; }
};

namespace detail {

TENON_KERNEL double periods(std::int64_t steps, std::int64_t period, bool whole) {
  const double exact = static_cast<double>(steps) / static_cast<double>(period);
  return whole ? std::floor(exact) : exact;
}

}  // namespace detail

/// `1 / (1 + rate * steps / decay_steps)`. With one decay step, `rate` is the `decay` of old Keras
/// optimizers.
struct InverseTimeDecay {
  using Setting = Schedule;
  double rate = 0;
  std::int64_t decay_steps = 1;
  bool staircase = false;

  void validate() const {
    detail::check_positive("InverseTimeDecay's rate", rate);
    detail::check_positive("decay_steps", static_cast<double>(decay_steps));
  }
  [[nodiscard]] TENON_KERNEL double factor(std::int64_t steps) const {
    return 1 / (1 + rate * detail::periods(steps, decay_steps, staircase));
  }
};

/// `rate ^ (steps / decay_steps)`
struct ExponentialDecay {
  using Setting = Schedule;
  double rate = 0;
  std::int64_t decay_steps = 0;
  bool staircase = false;

  void validate() const {
    detail::check_positive("ExponentialDecay's rate", rate);
    detail::check_positive("decay_steps", static_cast<double>(decay_steps));
  }
  [[nodiscard]] TENON_KERNEL double factor(std::int64_t steps) const {
    return std::pow(rate, detail::periods(steps, decay_steps, staircase));
  }
};

/// Rises from 0 to 1 over the warm-up, then falls along half a cosine to `floor`, and stays there.
struct CosineDecay {
  using Setting = Schedule;
  std::int64_t decay_steps = 0;
  std::int64_t warmup_steps = 0;
  double floor = 0;

  void validate() const {
    detail::check_positive("decay_steps", static_cast<double>(decay_steps));
    if (warmup_steps < 0 || !(floor >= 0))
      detail::fail("CosineDecay's warmup_steps and floor must not be negative");
  }
  [[nodiscard]] TENON_KERNEL double factor(std::int64_t steps) const {
    if (steps < warmup_steps) return detail::periods(steps, warmup_steps, false);
    const double done = math::min(detail::periods(steps - warmup_steps, decay_steps, false), 1.0);
    return floor + (1 - floor) * (1 + std::cos(3.141592653589793 * done)) / 2;
  }
};

/// The factor is 1, and changes once more than each number of steps have been taken:
/// `PiecewiseDecay{{1000, 0.1}, {2000, 0.01}}`.
class PiecewiseDecay {
 public:
  using Setting = Schedule;
  struct Change {
    std::int64_t after;
    double factor;
  };

  PiecewiseDecay(std::initializer_list<Change> changes) {
    if (changes.size() > Changes::size)
      detail::fail("PiecewiseDecay takes up to ", Changes::size, " changes");
    for (const Change& change : changes) {
      if (count_ > 0 && change.after <= changes_[count_ - 1].after)
        detail::fail("PiecewiseDecay's steps must increase");
      if (!(change.factor >= 0)) detail::fail("PiecewiseDecay's factors must not be negative");
      changes_[count_++] = change;
    }
  }

  [[nodiscard]] TENON_KERNEL double factor(std::int64_t steps) const {
    double current = 1;
    for (int i = 0; i < count_ && steps > changes_[i].after; ++i) current = changes_[i].factor;
    return current;
  }

 private:
  using Changes = Pack<Change, 16>;
  Changes changes_{};
  int count_ = 0;
};

}  // namespace tenon
