#pragma once

#include <cstddef>
#include <thread>
#include <vector>

#include "tenon/backend/host.hpp"

namespace tenon::detail {

/// Host memory for a call's results. Each calling thread has its own, because it reads them after its call
/// has ended, when another's may have begun. One thread at a time may use this object.
class ResultsByThread {
 public:
  /// Up to `threads` of them are served with no further allocation.
  TENON_COLD ResultsByThread(std::size_t bytes, int threads) : bytes_{bytes} {
    for (int i = 0; i < threads; ++i) add();
  }

  [[nodiscard]] std::byte* own() {
    const std::thread::id caller = std::this_thread::get_id();
    for (Slot& slot : slots_) {
      if (slot.thread == std::thread::id{}) slot.thread = caller;
      if (slot.thread == caller) return slot.memory.data();
    }
    add();
    slots_.back().thread = caller;
    return slots_.back().memory.data();
  }

 private:
  struct Slot {
    HostBuffer memory;
    std::thread::id thread{};
  };

  TENON_COLD void add() {
    slots_.push_back({within_memory("A prediction's output", bytes_, [this] { return HostBuffer{bytes_}; })});
  }

  std::size_t bytes_;
  std::vector<Slot> slots_;
};

}  // namespace tenon::detail
