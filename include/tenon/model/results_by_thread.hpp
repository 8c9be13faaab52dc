#pragma once

#include <cstddef>
#include <thread>
#include <vector>

#include "tenon/backend/base.hpp"

namespace tenon::detail {

/// Host memory for a call's results. Each calling thread has its own, because it reads them after its call
/// has ended, when another's may have begun. One thread at a time may use this object.
class ResultsByThread {
 public:
  /// Up to `threads` of them are served with no further allocation.
  ResultsByThread(std::size_t bytes, int threads);
  ~ResultsByThread();

  [[nodiscard]] std::byte* own();

 private:
  struct Slot {
    Buffer memory;
    std::thread::id thread{};
  };

  void add();

  std::size_t bytes_;
  std::vector<Slot> slots_;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/model/results_by_thread.ipp"
#endif
