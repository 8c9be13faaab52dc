#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/run/logs.hpp"
#include "tenon/core/system/platform.hpp"

namespace tenon::detail {

inline bool is_terminal(const std::ostream* out) {
  return (out == &std::cout && os::is_terminal(1)) ||
         ((out == &std::cerr || out == &std::clog) && os::is_terminal(2));
}

/// "4.2s", "3m05s", "2h10m"
TENON_COLD inline std::string duration_text(double seconds) {
  if (seconds < 59.95) return text(std::fixed, std::setprecision(1), seconds, 's');
  const auto whole = std::lround(seconds);
  if (whole < 3600) return text(whole / 60, 'm', std::setfill('0'), std::setw(2), whole % 60, 's');
  return text(whole / 3600, 'h', std::setfill('0'), std::setw(2), whole / 60 % 60, 'm');
}

/// One epoch's progress. A terminal gets a bar that redraws itself. Anything else gets whole lines, and few.
class Progress {
  using Clock = std::chrono::steady_clock;

 public:
  /// `out` may be null. `total` is in the units that `show` is given, or 0 if it is not known.
  Progress(std::ostream* out, std::string title, std::size_t total, bool terminal)
      : out_{out}, title_{std::move(title)}, total_{total}, terminal_{terminal} {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  // An error message must not land in the middle of the bar.
  ~Progress() {
    if (bar_is_open_) *out_ << std::endl;
  }

  /// For an epoch that is resumed: this much was done before the clock started.
  void skip(std::size_t done, std::size_t samples) {
    skipped_ = done;
    skipped_samples_ = samples;
  }

  /// A line of its own, which takes the bar's place.
  TENON_COLD void note(const std::string& line) {
    if (out_ != nullptr) print(line, true);
  }

  [[nodiscard]] bool due() const {
    using namespace std::chrono_literals;
    return out_ != nullptr && Clock::now() - shown_ >= (terminal_ ? 100ms : 30000ms);
  }

  TENON_COLD void show(std::size_t done, std::size_t samples, const Logs& logs) {
    shown_ = Clock::now();
    const double seconds = elapsed();
    std::string line = title_;
    if (total_ > 0 && done > skipped_) {
      const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total_));
      const auto filled = static_cast<std::size_t>(share * bar_width);
      if (terminal_) line += text(" [", std::string(filled, '='), std::string(bar_width - filled, ' '), ']');
      const double left =
          static_cast<double>(total_ - std::min(done, total_)) / static_cast<double>(done - skipped_);
      line += text(' ', static_cast<int>(100 * share), "%  ", duration_text(seconds * left), " left");
    }
    print(text(line, "  ", rate(samples, seconds), "  ", logs), !terminal_);
  }

  /// Stops the clock for the rate, which leaves validation out.
  void end_training() { training_seconds_ = elapsed(); }

  TENON_COLD void finish(std::size_t samples, const Logs& logs) {
    if (out_ == nullptr) return;
    print(text(title_, "  ", duration_text(elapsed()), "  ", rate(samples, training_seconds_), "  ", logs),
          true);
  }

 private:
  static constexpr std::size_t bar_width = 12;

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(Clock::now() - started_).count();
  }

  [[nodiscard]] TENON_COLD std::string rate(std::size_t samples, double seconds) const {
    const double per_second =
        samples > skipped_samples_ ? static_cast<double>(samples - skipped_samples_) / seconds : 0;
    return text(std::fixed, std::setprecision(per_second < 100 ? 1 : 0), per_second, " samples/s");
  }

  TENON_COLD void print(const std::string& line, bool final) {
    // A bar that wrapped could not be redrawn, so wrapping is off while it is written.
    if (terminal_) *out_ << "\r\033[K";
    *out_ << (final ? "" : "\033[?7l") << line << (final ? "\n" : "\033[?7h") << std::flush;
    bar_is_open_ = !final;
  }

  std::ostream* out_;
  std::string title_;
  std::size_t total_;
  bool terminal_;
  std::size_t skipped_ = 0;
  std::size_t skipped_samples_ = 0;
  bool bar_is_open_ = false;
  double training_seconds_ = 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
};

}  // namespace tenon::detail
