#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/stage.hpp"

namespace tenon::detail {

/// Each use of a seed has numbers of its own, so that one seed can serve a whole pipeline.
enum class Use : std::uint8_t { shuffle, split, map, interleave };

inline Random random_for(Use use, Seed seed) { return Random{seed}.fork(static_cast<std::uint64_t>(use)); }

/// Part of an indexed stage, in any order: element i is the upstream's element `pick(epoch, i)`.
template <class Upstream, class Pick>
struct Selection : StageAfter<Upstream> {
  std::size_t count;
  Pick pick;
  bool shuffles;

  [[nodiscard]] bool reorders() const { return shuffles || this->upstream.reorders(); }
  [[nodiscard]] DataLayout layout() const {
    DataLayout own = stage_layout(this->upstream);
    own.samples = count;
    if (shuffles) own.order = Order::shuffled;
    return own;
  }
  [[nodiscard]] std::size_t size() const { return count; }
  [[nodiscard]] auto job(std::uint64_t epoch, std::size_t index) const {
    return this->upstream.job(epoch, pick(epoch, index));
  }
};

template <class Upstream, class Pick>
Selection<Upstream, Pick> selection(Upstream upstream, std::size_t count, Pick pick, bool shuffles = false) {
  return {{std::move(upstream)}, count, pick, shuffles};
}

/// `count` elements, from `first` on, `step` apart.
template <class Upstream>
auto strided(Upstream upstream, std::size_t count, std::size_t first = 0, std::size_t step = 1) {
  const auto pick = [=](std::uint64_t /*epoch*/, std::size_t index) { return first + index * step; };
  return selection(std::move(upstream), count, pick);
}

}  // namespace tenon::detail
