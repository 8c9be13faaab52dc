#pragma once

#include "tenon/model/results_by_thread.hpp"

#include <cstddef>
#include <thread>

#include "tenon/backend/host.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED ResultsByThread::ResultsByThread(std::size_t bytes, int threads) : bytes_{bytes} {
  for (int i = 0; i < threads; ++i) add();
}

TENON_COMPILED ResultsByThread::~ResultsByThread() = default;

TENON_COMPILED std::byte* ResultsByThread::own() {
  const std::thread::id caller = std::this_thread::get_id();
  for (Slot& slot : slots_) {
    if (slot.thread == std::thread::id{}) slot.thread = caller;
    if (slot.thread == caller) return slot.memory.data();
  }
  add();
  slots_.back().thread = caller;
  return slots_.back().memory.data();
}

TENON_COLD TENON_COMPILED void ResultsByThread::add() {
  slots_.push_back({allocate_on_host("A prediction's output", bytes_)});
}

}  // namespace tenon::detail
