#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/select.hpp"

namespace tenon {
namespace detail {

struct Share {
  std::size_t rank, ranks;
  Remainder remainder;

  [[nodiscard]] std::size_t of(std::size_t total) const {
    return total / ranks + (remainder == Remainder::keep && rank < total % ranks ? 1 : 0);
  }
};

template <class Upstream>
struct StreamShare : StageAfter<Upstream> {
  Share share;

  [[nodiscard]] std::size_t size_hint() const { return share.of(length_hint(this->upstream)); }
  [[nodiscard]] DataLayout layout() const {
    DataLayout own = stage_layout(this->upstream).picked();
    own.samples = share.of(own.samples);
    return own;
  }

  struct Cursor : CountingCursor<StreamShare, Upstream> {
    using CountingCursor<StreamShare, Upstream>::CountingCursor;

    // Deals a whole round, to learn whether every rank has had an element.
    std::optional<JobOf<Upstream>> next() {
      const Share& share = this->stage->share;
      std::optional<JobOf<Upstream>> own;
      for (std::size_t rank = 0; rank < share.ranks; ++rank) {
        auto job = this->pull();
        if (!job) return share.remainder == Remainder::keep ? std::move(own) : std::nullopt;
        if (rank == share.rank) own.emplace(std::move(*job));
      }
      return own;
    }
  };
};

}  // namespace detail

/// Deals the elements out among `ranks` processes, and keeps those of `rank`. With `Remainder::drop`, all
/// the ranks have the same number.
inline auto shard(std::size_t rank, std::size_t ranks, Remainder remainder = Remainder::keep) {
  detail::check_positive(ranks, "shard: the number of ranks");
  if (rank >= ranks) {
    detail::fail("shard: the rank must be from 0 to ", ranks - 1, ", but it is ", static_cast<Index>(rank));
  }
  return detail::Adaptor{[share = detail::Share{rank, ranks, remainder}]<class Stage>(Stage upstream) {
    if constexpr (detail::Indexed<Stage>) {
      const std::size_t size = share.of(upstream.size());
      return Pipeline{detail::strided(std::move(upstream), size, share.rank, share.ranks)};
    } else {
      return Pipeline{detail::StreamShare<Stage>{{std::move(upstream)}, share}};
    }
  }};
}

}  // namespace tenon
