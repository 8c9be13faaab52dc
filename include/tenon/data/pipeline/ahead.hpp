#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tenon/data/pipeline/chunk_queue.hpp"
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

  class Cursor;
};

template <class Upstream>
class Ahead<Upstream>::Cursor {
  using Result = Ready<YieldOf<Upstream>>;

 public:
  Cursor(const Ahead& stage, Start& start)
      : queue_{make_chunk_queue(std::unique_ptr<ChunkSource>{new Source{stage.upstream, start}},
                                Upstream::work == Work::parallel ? stage.upstream.workers() : 1,
                                stage.budget)} {}

  std::optional<Result> next() {
    const auto [chunk, index] = queue_->next();
    if (chunk == nullptr) return std::nullopt;
    return std::move(static_cast<Jobs*>(chunk)->results[index]);
  }

  void save(Position& position) const { queue_->save(position); }

 private:
  struct Jobs final : Chunk {
    explicit Jobs(CursorOf<Upstream>& source) : upstream{source} {}

    void pull(std::size_t count, const std::atomic<bool>& stopping) override {
      jobs.reserve(count);
      while (jobs.size() < count && !stopping) {
        auto job = upstream.next();
        last = !job;
        if (last) return;
        upstream.save(positions);
        ends.push_back(positions.size());
        jobs.push_back(std::move(*job));
      }
    }

    void run(const std::atomic<bool>& stopping) override {
      std::vector<JobOf<Upstream>> pulled = std::move(jobs);
      results.reserve(pulled.size());
      for (auto& job : pulled) {
        if (stopping) return;
        result_bytes += footprint(results.emplace_back(finish(std::move(job))));
        ++size;
      }
    }

    CursorOf<Upstream>& upstream;
    std::vector<JobOf<Upstream>> jobs;
    std::vector<Result> results;
  };

  struct Source final : ChunkSource {
    Source(const Upstream& stage, Start& start) : upstream{stage, start} {}

    std::unique_ptr<Chunk> new_chunk() override { return std::unique_ptr<Chunk>{new Jobs{upstream}}; }
    void save(Position& position) const override { upstream.save(position); }

    CursorOf<Upstream> upstream;
  };

  ChunkQueue::Handle queue_;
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
