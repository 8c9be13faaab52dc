#pragma once

#include <atomic>
#include <csignal>
#include <ctime>
#include <string>

#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"

namespace tenon {

/// Training ended because of SIGINT or SIGTERM, after writing a checkpoint.
struct Interrupted : Error {
  Interrupted(const std::string& message, int number) : Error{message}, signal{number} {}

  int signal;
};

namespace detail {

/// While one lives, SIGINT and SIGTERM are only noted.
class SignalWatch {
 public:
  [[nodiscard]] static bool pending() { return received != 0; }
  /// The signal, which now counts as answered, or 0.
  static int take() { return received.exchange(0); }

 private:
  /// Launchers often deliver one request twice. A later one is a person who will not wait.
  static void note(int number) {
    const std::time_t now = std::time(nullptr);
    if (received.exchange(number) == 0) {
      first_received = now;
    } else if (now - first_received >= 2) {
      std::signal(number, SIG_DFL);
      std::raise(number);
    }
  }

  /// A signal that nobody has answered goes to whoever had it before.
  struct PassOn {
    ~PassOn() {
      if (const int number = take(); number != 0) std::raise(number);
    }
  };

  static inline std::atomic<int> received;
  static inline std::atomic<std::time_t> first_received;

  PassOn pass_on_;  // First, so that it ends once the former handlers are back.
  os::CaughtSignal<SIGINT, note> interrupt_;
  os::CaughtSignal<SIGTERM, note> terminate_;
};

}  // namespace detail
}  // namespace tenon
