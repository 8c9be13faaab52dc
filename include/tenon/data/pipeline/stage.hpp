#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "tenon/core/dataset.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/element.hpp"

// The mechanism that all adaptors share. A pipeline is a chain of stages, and what passes along it is not
// elements but jobs: an undecoded record or an index, with the recipe for the element. Whoever holds a job
// may run it, hand it to a worker, keep it in a buffer or drop it unrun. So shuffling holds raw records,
// skipping calls no map function, and a worker makes a whole batch while its samples are in cache.
//
// A stage is immutable, and gives its jobs in one of two ways:
//   indexed:    size() and job(epoch, index)
//   streaming:  a nested Cursor{stage, start}, with next() and save(position)
// A job has a Value type, run(origin), which may be called once, and heap_bytes().

namespace tenon::detail {

/// What running a stage's jobs involves.
enum class Work : std::uint8_t {
  light,     ///< None of the user's code: any thread may run them, in any order.
  serial,    ///< Code that must be called in order, one call at a time.
  parallel,  ///< Code that the user wants run on workers.
};

/// Where a pass starts. Cursors read their numbers back in the order in which they saved them.
class Start {
 public:
  explicit Start(std::uint64_t epoch, std::optional<Random> trainers = {},
                 std::span<const std::uint64_t> saved = {})
      : shuffle{trainers}, epoch_{epoch}, saved_{saved}, resumed_{!saved.empty()} {}

  /// Set if a trainer wants the last stage that has random access read in a new order each epoch.
  std::optional<Random> shuffle;

  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
  [[nodiscard]] bool resumed() const { return resumed_; }

  /// The next saved number, or 0 at the start of a pass.
  std::uint64_t read(std::uint64_t most = UINT64_MAX) {
    if (!resumed_) return 0;
    check(!saved_.empty() && saved_.front() <= most);
    return std::exchange(saved_, saved_.subspan(1)).front();
  }

  /// For the stages upstream of one that makes several passes in an epoch.
  Start& in_epoch(std::uint64_t epoch) {
    epoch_ = epoch;
    return *this;
  }

  void check_all_read() const { check(saved_.empty()); }

  static void check(bool fits) {
    if (!fits) fail("cannot resume: the position was saved from a different pipeline, or from other data");
  }

 private:
  std::uint64_t epoch_;
  std::span<const std::uint64_t> saved_;
  bool resumed_;
};

/// A job that a stage finishes later, with `make(payload, origin)`.
template <class Stage, class Payload>
struct Deferred {
  using Value =
      decltype(std::declval<const Stage&>().make(std::declval<Payload&>(), std::declval<Origin&>()));

  const Stage* stage;
  Payload payload;

  Value run(Origin& origin) { return stage->make(payload, origin); }
  [[nodiscard]] std::size_t heap_bytes() const { return detail::heap_bytes(payload); }
};

/// A job with nothing left to do.
template <class T>
struct Ready {
  using Value = T;

  T value;
  Origin from;

  T run(Origin& origin) {
    origin = std::move(from);
    return std::move(value);
  }
  [[nodiscard]] std::size_t heap_bytes() const { return detail::heap_bytes(value); }
};

template <class Job>
Ready<typename Job::Value> finish(Job job) {
  Origin origin;
  return {job.run(origin), std::move(origin)};
}

template <class Stage>
concept Indexed = requires(const Stage& stage) { stage.size(); };

template <class Stage>
class IndexCursor {
 public:
  IndexCursor(const Stage& stage, Start& start)
      : stage_{&stage}, epoch_{start.epoch()}, size_{stage.size()}, index_{start.read(size_)} {
    if (start.shuffle) order_ = start.shuffle->fork(epoch_);
  }

  auto next() { return index_ < size_ ? std::optional{stage_->job(epoch_, place(index_++))} : std::nullopt; }
  void save(Position& position) const { position.push_back(index_); }

 private:
  [[nodiscard]] std::size_t place(std::size_t index) const {
    return order_ ? permute(*order_, index, size_) : index;
  }

  const Stage* stage_;
  std::uint64_t epoch_, size_, index_;
  std::optional<Random> order_;
};

template <class Stage>
struct CursorFor {
  using Type = typename Stage::Cursor;
};
template <Indexed Stage>
struct CursorFor<Stage> {
  using Type = IndexCursor<Stage>;
};

template <class Stage>
using CursorOf = typename CursorFor<Stage>::Type;
template <class Stage>
using JobOf = typename decltype(std::declval<CursorOf<Stage>&>().next())::value_type;
template <class Stage>
using YieldOf = typename JobOf<Stage>::Value;

/// How many jobs a pass gives, or 0 if that is unknown.
template <class Stage>
std::size_t length_hint(const Stage& stage) {
  if constexpr (Indexed<Stage>) {
    return stage.size();
  } else {
    return stage.size_hint();
  }
}

template <class Stage>
DataLayout stage_layout(const Stage& stage) {
  if constexpr (requires { stage.layout(); }) {
    return stage.layout();
  } else {
    return {.order = Order::random_access, .samples = stage.size(), .rereadable = true};
  }
}

/// The base of a cursor whose only state is how many jobs it has pulled from upstream.
template <class Stage, class Upstream>
struct CountingCursor {
  const Stage* stage;
  std::uint64_t epoch, pulled;
  CursorOf<Upstream> upstream;

  CountingCursor(const Stage& own, Start& start)
      : stage{&own}, epoch{start.epoch()}, pulled{start.read()}, upstream{own.upstream, start} {}

  std::optional<JobOf<Upstream>> pull() {
    auto job = upstream.next();
    if (job) ++pulled;
    return job;
  }

  void save(Position& position) const {
    position.push_back(pulled);
    upstream.save(position);
  }
};

/// The base of a stage that begins a pipeline.
struct SourceStage {
  static constexpr Work work = Work::light;

  /// The threads wanted for parallel jobs.
  [[nodiscard]] static std::size_t workers() { return 1; }
  /// Whether an element can turn up in more than one place, in one epoch or over several.
  [[nodiscard]] static bool reorders() { return false; }
};

/// The base of a stage that follows another, whose properties it has unless it says otherwise.
template <class Upstream>
struct StageAfter {
  static constexpr Work work = Upstream::work;

  Upstream upstream;

  [[nodiscard]] std::size_t workers() const { return upstream.workers(); }
  [[nodiscard]] bool reorders() const { return upstream.reorders(); }
  [[nodiscard]] std::size_t size_hint() const { return length_hint(upstream); }
  [[nodiscard]] DataLayout layout() const { return stage_layout(upstream); }
};

}  // namespace tenon::detail
