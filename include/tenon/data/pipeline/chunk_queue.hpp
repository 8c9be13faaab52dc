#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/dataset.hpp"

// The threads behind `prefetch` and `Workers`, which need not know the type of an element.

namespace tenon::detail {

/// Some consecutive jobs, and then their results, which a derived class holds.
struct Chunk {
  virtual ~Chunk() = default;

  /// Takes up to `count` jobs from upstream. One chunk does so at a time.
  virtual void pull(std::size_t count, const std::atomic<bool>& stopping) = 0;
  virtual void run(const std::atomic<bool>& stopping) = 0;

  Position positions;             ///< After each job, end to end.
  std::vector<std::size_t> ends;  ///< Of each of those.
  bool last = false;
  std::size_t size = 0;  ///< The results so far.
  std::size_t result_bytes = 0;
};

struct ChunkSource {
  virtual ~ChunkSource() = default;

  virtual std::unique_ptr<Chunk> new_chunk() = 0;
  virtual void save(Position& position) const = 0;
};

/// Chunks in their order, which worker threads fill ahead of one consumer.
class ChunkQueue {
 public:
  /// A child process would wait for ever for the workers to stop, so it leaves their state alone.
  struct Dismiss {
    void operator()(ChunkQueue* queue) const {
      if (!queue->forked()) delete queue;
    }
  };
  using Handle = std::unique_ptr<ChunkQueue, Dismiss>;

  struct Result {
    Chunk* chunk = nullptr;  ///< Null at the end.
    std::size_t index = 0;
  };

  virtual ~ChunkQueue() = default;

  /// Waits for the next result, or throws the error that comes in its place.
  virtual Result next() = 0;
  /// The workers have read further, but a resumed pass must follow what the consumer has seen.
  virtual void save(Position& position) const = 0;
  /// Whether the workers are in the parent of this process.
  [[nodiscard]] virtual bool forked() const = 0;
};

/// `budget` is the bytes that may wait. Without one, two chunks for each worker.
TENON_LAZY_ENTRY ChunkQueue::Handle make_chunk_queue(std::unique_ptr<ChunkSource> source, std::size_t workers,
                                                     std::optional<std::size_t> budget);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/chunk_queue.ipp"
#endif
