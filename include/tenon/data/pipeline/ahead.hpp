#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "tenon/core/system/affinity.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/pipeline/stage.hpp"

namespace tenon::detail {

/// Runs its upstream's jobs on worker threads, ahead of the consumer, and gives the results in order.
/// Workers take turns to pull a chunk of jobs, then run their chunks side by side.
template <class Upstream>
struct Ahead : StageAfter<Upstream> {
  static constexpr Work work = Work::light;

  /// The bytes that may wait. Without a budget, two chunks for each worker.
  std::optional<std::size_t> budget{};

  [[nodiscard]] static std::size_t workers() { return 1; }

  class Crew;
  class Cursor;
};

template <class Upstream>
class Ahead<Upstream>::Crew {
  using Result = Ready<YieldOf<Upstream>>;

 public:
  Crew(const Ahead& stage, Start& start)
      : upstream_{stage.upstream, start},
        budget_{stage.budget},
        workers_{Upstream::work == Work::parallel ? stage.upstream.workers() : 1} {
    upstream_.save(position_);
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  ~Crew() {
    {
      const std::lock_guard lock{mutex_};
      stopping_ = true;
    }
    room_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  std::optional<Result> next() {
    if (threads_.size() < workers_) start_workers();
    while (given_ == current_.results.size()) {
      if (current_.error) std::rethrow_exception(current_.error);
      if (current_.last) return std::nullopt;
      await_chunk();
    }
    const auto numbers = current_.positions.begin();
    position_.assign(numbers + current_.bounds[given_], numbers + current_.bounds[given_ + 1]);
    return std::move(current_.results[given_++]);
  }

  // The workers have read further, but a resumed pass must follow what the consumer has seen.
  void save(Position& position) const { position.insert(position.end(), position_.begin(), position_.end()); }

  /// The workers are in the parent of this process.
  [[nodiscard]] bool forked() const { return !threads_.empty() && process_ != os::process_id(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Chunk {
    std::vector<Result> results;
    Position positions;                     // After each result, end to end.
    std::vector<std::ptrdiff_t> bounds{0};  // Where each of those starts and ends.
    std::exception_ptr error;               // What comes after the results.
    std::size_t bytes = 0;                  // An estimate until the chunk is done.
    bool last = false;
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
    std::unique_lock lock{mutex_};
    ready_.wait(lock, [&] { return !chunks_.empty() && chunks_.front().done; });
    current_ = std::move(chunks_.front());
    chunks_.pop_front();
    bytes_ -= current_.bytes;
    given_ = 0;
    lock.unlock();
    room_.notify_one();
  }

  void work() {
    std::vector<JobOf<Upstream>> jobs;
    while (true) {
      std::unique_lock turn{upstream_mutex_};
      const auto [chunk, count] = exhausted_ ? Claim{} : claim();
      if (chunk == nullptr) return;
      const auto started = Clock::now();
      pull(*chunk, count, jobs);
      exhausted_ = chunk->last || chunk->error;
      turn.unlock();
      const std::size_t bytes = run(*chunk, jobs);
      publish(*chunk, bytes, Clock::now() - started);
    }
  }

  using Claim = std::pair<Chunk*, std::size_t>;

  // Waits for room, and queues an empty chunk to hold its place in the order.
  Claim claim() {
    std::unique_lock lock{mutex_};
    room_.wait(lock, [&] { return stopping_ || has_room(); });
    if (stopping_) return {};
    Chunk& chunk = chunks_.emplace_back();
    chunk.bytes = grain_ * element_bytes_;
    bytes_ += chunk.bytes;
    return {&chunk, grain_};
  }

  [[nodiscard]] bool has_room() const {
    if (!budget_) return chunks_.size() < 2 * workers_;
    return chunks_.empty() || bytes_ + grain_ * element_bytes_ <= *budget_;
  }

  void pull(Chunk& chunk, std::size_t count, std::vector<JobOf<Upstream>>& jobs) try {
    while (jobs.size() < count && !stopping_) {
      auto job = upstream_.next();
      chunk.last = !job;
      if (chunk.last) return;
      upstream_.save(chunk.positions);
      chunk.bounds.push_back(std::ssize(chunk.positions));
      jobs.push_back(std::move(*job));
    }
  } catch (...) {
    chunk.error = std::current_exception();
  }

  std::size_t run(Chunk& chunk, std::vector<JobOf<Upstream>>& jobs) {
    std::size_t bytes = 0;
    try {
      chunk.results.reserve(jobs.size());
      for (auto& job : jobs) {
        if (!stopping_) bytes += footprint(chunk.results.emplace_back(finish(std::move(job))));
      }
    } catch (...) {
      chunk.error = std::current_exception();  // It comes before any error from pulling.
    }
    jobs.clear();
    return bytes;
  }

  // Also sizes the next chunks. Timing decides only how jobs are grouped, never their order.
  void publish(Chunk& chunk, std::size_t bytes, Clock::duration elapsed) {
    std::unique_lock lock{mutex_};
    if (const std::size_t count = chunk.results.size(); count > 0) {
      element_bytes_ = bytes / count;
      const std::size_t share = std::min(most_chunk_bytes, budget_.value_or(SIZE_MAX) / (2 * workers_));
      const std::size_t wanted = elapsed < chunk_time       ? 2 * count
                                 : elapsed > 4 * chunk_time ? count / 2
                                                            : count;
      grain_ = std::max<std::size_t>(1, std::min(wanted, share / element_bytes_));
    }
    bytes_ += bytes - std::exchange(chunk.bytes, bytes);
    chunk.done = true;
    lock.unlock();
    ready_.notify_one();
    room_.notify_one();
  }

  std::mutex upstream_mutex_;  // Guards these two.
  CursorOf<Upstream> upstream_;
  bool exhausted_ = false;

  std::optional<std::size_t> budget_;
  std::size_t workers_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;  // Guards this group.
  std::condition_variable room_, ready_;
  std::deque<Chunk> chunks_;
  std::size_t bytes_ = 0;
  std::size_t grain_ = 1;
  std::size_t element_bytes_ = budget_.value_or(0) / workers_;  // Until one is seen, assume the worst.

  // The consumer's own.
  Chunk current_;
  std::size_t given_ = 0;
  Position position_;
  std::vector<std::thread> threads_;
  int process_ = 0;
};

template <class Upstream>
class Ahead<Upstream>::Cursor {
 public:
  Cursor(const Ahead& stage, Start& start) : crew_{new Crew{stage, start}} {}

  auto next() { return crew_->next(); }
  void save(Position& position) const { crew_->save(position); }

 private:
  /// A child process would wait for ever for the workers to stop, so it leaves their state alone.
  struct Dismiss {
    void operator()(Crew* crew) const {
      if (!crew->forked()) delete crew;
    }
  };
  std::unique_ptr<Crew, Dismiss> crew_;
};

/// A stage whose jobs can be run one by one, in order, without losing the workers that were asked for.
template <class Stage>
auto settled(Stage stage) {
  if constexpr (Stage::work == Work::parallel) {
    return Ahead<Stage>{{std::move(stage)}};
  } else {
    return stage;
  }
}

}  // namespace tenon::detail
