#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/select.hpp"

namespace tenon {
namespace detail {

template <class Upstream>
struct Prefix : StageAfter<Upstream> {
  std::size_t count;

  [[nodiscard]] std::size_t size_hint() const {
    const std::size_t available = length_hint(this->upstream);
    return available == 0 ? count : std::min(count, available);
  }

  /// A count that covers all the samples, as it may after `repeat`, leaves none out.
  [[nodiscard]] DataLayout layout() const {
    const DataLayout earlier = stage_layout(this->upstream);
    DataLayout own = earlier.picked();
    if (count * earlier.batch >= earlier.samples)
      own.order = earlier.order, own.rereadable = earlier.rereadable;
    return own;
  }

  struct Cursor : CountingCursor<Prefix, Upstream> {
    using CountingCursor<Prefix, Upstream>::CountingCursor;

    auto next() { return this->pulled < this->stage->count ? this->pull() : std::nullopt; }
  };
};

}  // namespace detail

/// Ends each pass after at most `count` elements.
inline auto take(std::size_t count) {
  detail::check_positive(count, "take: the count");
  return detail::Adaptor{[=]<class Stage>(Stage upstream) {
    const std::string recipe = detail::text("take(", count, ')');
    if constexpr (detail::Indexed<Stage>) {
      const std::size_t size = std::min(count, upstream.size());
      return Pipeline{detail::strided(std::move(upstream), size), recipe};
    } else {
      return Pipeline{detail::Prefix<Stage>{{std::move(upstream)}, count}, recipe};
    }
  }};
}

}  // namespace tenon
