#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "tenon/core/bytes.hpp"
#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/affinity.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/pipeline/chunk_queue.hpp"

namespace tenon::detail {

TENON_LAZY class ThreadedChunkQueue final : public ChunkQueue {
 public:
  ThreadedChunkQueue(std::unique_ptr<ChunkSource> source, std::size_t workers,
                     std::optional<std::size_t> budget)
      : source_{std::move(source)}, budget_{budget}, workers_{workers} {
    source_->save(position_);
  }

  ~ThreadedChunkQueue() override {
    {
      const std::lock_guard lock{mutex_};
      stopping_ = true;
    }
    room_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  Result next() override {
    if (threads_.size() < workers_) start_workers();
    while (!current_.chunk || given_ == current_.chunk->size) {
      if (current_.error) std::rethrow_exception(current_.error);
      if (current_.chunk && current_.chunk->last) return {};
      await_chunk();
    }
    Chunk& chunk = *current_.chunk;
    const std::uint64_t* const numbers = chunk.positions.data();
    position_.assign(numbers + (given_ == 0 ? 0 : chunk.ends[given_ - 1]), numbers + chunk.ends[given_]);
    return {&chunk, given_++};
  }

  void save(Position& position) const override {
    position.insert(position.end(), position_.begin(), position_.end());
  }

  [[nodiscard]] bool forked() const override { return !threads_.empty() && process_ != os::process_id(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Slot {
    std::unique_ptr<Chunk> chunk;
    std::exception_ptr error;  // What comes after the results.
    std::size_t wanted = 0;    // Jobs.
    std::size_t bytes = 0;     // An estimate until it is done.
    bool done = false;
  };

  // Long enough to hide a wake-up, short enough to share the work evenly.
  static constexpr std::chrono::microseconds chunk_time{400};
  static constexpr std::size_t most_chunk_bytes = 1_MiB;

  TENON_COLD void start_workers() {
    process_ = os::process_id();
    const Processors processors;
    while (threads_.size() < workers_)
      threads_.emplace_back([this, processors] { processors.adopt(), work(); });
  }

  void await_chunk() {
    if (forked())
      fail(
          "this pass over a pipeline began before a fork, which its workers did not survive. Begin a new "
          "one");
    current_ = {};
    std::unique_lock lock{mutex_};
    ready_.wait(lock, [&] { return !slots_.empty() && slots_.front().done; });
    current_ = std::move(slots_.front());
    slots_.pop_front();
    bytes_ -= current_.bytes;
    given_ = 0;
    lock.unlock();
    room_.notify_one();
  }

  void work() {
    while (true) {
      std::unique_lock turn{source_mutex_};
      Slot* const slot = exhausted_ ? nullptr : claim();
      if (slot == nullptr) return;
      const auto started = Clock::now();
      try {
        slot->chunk->pull(slot->wanted, stopping_);
      } catch (...) {
        slot->error = std::current_exception();
      }
      exhausted_ = slot->chunk->last || slot->error;
      turn.unlock();
      try {
        slot->chunk->run(stopping_);
      } catch (...) {
        slot->error = std::current_exception();  // It comes before any error from pulling.
      }
      publish(*slot, Clock::now() - started);
    }
  }

  // Waits for room, and queues an empty chunk to hold its place in the order.
  Slot* claim() {
    std::unique_lock lock{mutex_};
    room_.wait(lock, [&] { return stopping_ || has_room(); });
    if (stopping_) return nullptr;
    Slot& slot = slots_.emplace_back();
    slot.chunk = source_->new_chunk();
    slot.wanted = grain_;
    slot.bytes = grain_ * element_bytes_;
    bytes_ += slot.bytes;
    return &slot;
  }

  [[nodiscard]] bool has_room() const {
    if (!budget_) return slots_.size() < 2 * workers_;
    return slots_.empty() || bytes_ + grain_ * element_bytes_ <= *budget_;
  }

  // Also sizes the next chunks. Timing decides only how jobs are grouped, never their order.
  void publish(Slot& slot, Clock::duration elapsed) {
    const std::size_t count = slot.chunk->size, bytes = slot.chunk->result_bytes;
    std::unique_lock lock{mutex_};
    if (count > 0) {
      element_bytes_ = bytes / count;
      const std::size_t share = std::min(most_chunk_bytes, budget_.value_or(SIZE_MAX) / (2 * workers_));
      const std::size_t wanted = elapsed < chunk_time       ? 2 * count
                                 : elapsed > 4 * chunk_time ? count / 2
                                                            : count;
      grain_ = std::max<std::size_t>(1, std::min(wanted, share / element_bytes_));
    }
    bytes_ += bytes - std::exchange(slot.bytes, bytes);
    slot.done = true;
    lock.unlock();
    ready_.notify_one();
    room_.notify_one();
  }

  std::mutex source_mutex_;  // Guards these two.
  std::unique_ptr<ChunkSource> source_;
  bool exhausted_ = false;

  std::optional<std::size_t> budget_;
  std::size_t workers_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;  // Guards this group.
  std::condition_variable room_, ready_;
  std::deque<Slot> slots_;
  std::size_t bytes_ = 0;
  std::size_t grain_ = 1;
  std::size_t element_bytes_ = budget_.value_or(0) / workers_;  // Until one is seen, assume the worst.

  // The consumer's own.
  Slot current_;
  std::size_t given_ = 0;
  Position position_;
  std::vector<std::thread> threads_;
  int process_ = 0;
};

TENON_LAZY_ENTRY ChunkQueue::Handle make_chunk_queue(std::unique_ptr<ChunkSource> source, std::size_t workers,
                                                     std::optional<std::size_t> budget) {
  return ChunkQueue::Handle{new ThreadedChunkQueue<>{std::move(source), workers, budget}};
}

}  // namespace tenon::detail
