#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace tenon::detail {

/// Whether threads speed up a short job depends on what no rule can see: how far apart the cores are, and
/// whether they fall asleep between calls. So a job that repeats is timed both ways now and then, and follows
/// the winner.
class ThreadTuner {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr int calls_each_way = 12;
  static constexpr int period = 2048;
  /// Longer jobs always gain.
  static constexpr std::chrono::microseconds longest{200};

  /// Calls `job(alone)`. `now()` is read only while a trial lasts.
  void run(std::uint64_t key, const auto& job, const auto& now) {
    if (key != key_ || call_ == period) *this = {}, key_ = key;
    const int way = call_++ / calls_each_way;
    const bool trying = way == together || (way == alone && best_[together] < longest);
    const Clock::time_point start = trying ? now() : Clock::time_point{};
    job(trying ? way == alone : best_[alone] < best_[together]);
    if (trying) best_[way] = std::min(best_[way], now() - start);
  }

 private:
  enum Way : std::uint8_t { together, alone };

  std::uint64_t key_ = 0;
  int call_ = 0;
  std::array<Clock::duration, 2> best_{Clock::duration::max(), Clock::duration::max()};
};

}  // namespace tenon::detail
