#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "tenon/data/pipeline/adaptor.hpp"

namespace tenon {
namespace detail {

inline constexpr std::size_t for_ever = 0;

template <class Upstream>
struct Repetition : StageAfter<Upstream> {
  std::size_t passes;

  [[nodiscard]] static bool reorders() { return true; }
  [[nodiscard]] std::size_t size_hint() const { return passes * length_hint(this->upstream); }

  class Cursor {
   public:
    Cursor(const Repetition& stage, Start& start)
        : stage_{&stage},
          epoch_{start.epoch()},
          pass_{start.read(stage.passes - 1)},
          shuffle_{start.shuffle} {
      upstream_.emplace(stage.upstream, start.in_epoch(upstream_epoch()));
    }

    std::optional<JobOf<Upstream>> next() {
      if (auto job = upstream_->next()) return job;
      if (pass_ + 1 == stage_->passes) return std::nullopt;
      ++pass_;
      Start start{upstream_epoch(), shuffle_};
      auto job = upstream_.emplace(stage_->upstream, start).next();
      if (!job) fail("repeat: there is nothing to repeat; the source is empty, or can be read only once");
      return job;
    }

    void save(Position& position) const {
      position.push_back(pass_);
      upstream_->save(position);
    }

   private:
    // Every pass of every epoch is an epoch of its own to the stages upstream.
    [[nodiscard]] std::uint64_t upstream_epoch() const {
      constexpr std::uint64_t out_of_reach = std::uint64_t{1} << 32;
      return epoch_ * (stage_->passes == for_ever ? out_of_reach : stage_->passes) + pass_;
    }

    const Repetition* stage_;
    std::uint64_t epoch_, pass_;
    std::optional<Random> shuffle_;
    std::optional<CursorOf<Upstream>> upstream_;
  };
};

inline auto repetition(std::size_t passes) {
  return Adaptor{[=]<class Stage>(Stage upstream) {
    return Pipeline{Repetition<Stage>{{std::move(upstream)}, passes},
                    passes == for_ever ? "repeat()" : text("repeat(", passes, ')')};
  }};
}

}  // namespace detail

/// Goes through its source without end. Each pass is shuffled and augmented afresh.
inline auto repeat() { return detail::repetition(detail::for_ever); }

/// Goes through its source `passes` times.
inline auto repeat(std::size_t passes) {
  detail::check_positive(passes, "repeat: the number of passes");
  return detail::repetition(passes);
}

}  // namespace tenon
