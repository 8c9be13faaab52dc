#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/select.hpp"

namespace tenon {

/// Two pipelines that share no element, and keep their elements from epoch to epoch.
template <class Part>
struct Split {
  Part train;
  Part held_out;

  /// See Pipeline.
  void prepend_recipe(const std::string& earlier) {
    train.prepend_recipe(earlier);
    held_out.prepend_recipe(earlier);
  }
};

namespace detail {

/// One side of a random split of a stream, whose length is unknown: each element is placed by its own draw.
template <class Upstream>
struct StreamSide : StageAfter<Upstream> {
  Random random;
  double fraction;
  bool held_out;

  [[nodiscard]] std::size_t size_hint() const {
    const auto total = static_cast<double>(length_hint(this->upstream));
    return static_cast<std::size_t>(total * (held_out ? fraction : 1 - fraction));
  }

  [[nodiscard]] DataLayout layout() const { return stage_layout(this->upstream).picked(); }

  struct Cursor : CountingCursor<StreamSide, Upstream> {
    using CountingCursor<StreamSide, Upstream>::CountingCursor;

    std::optional<JobOf<Upstream>> next() {
      const StreamSide& side = *this->stage;
      while (auto job = this->pull()) {
        if ((side.random.uniform(this->pulled) < side.fraction) == side.held_out) return job;
      }
      return std::nullopt;
    }
  };
};

template <class Stage>
void check_split(const Stage& stage, double fraction) {
  if (!(fraction > 0 && fraction < 1)) {
    fail("split: the fraction held out must be between 0 and 1, but it is ", fraction);
  }
  if (stage.reorders()) {
    fail(
        "split: its source is shuffled or repeated, so held-out samples would also be trained on. Split "
        "first");
  }
}

/// Holds out the last `fraction` of the elements, when they are put in `order(index, size)`.
template <class Stage, class Order>
auto split_in_order(const Stage& stage, double fraction, const std::string& call, Order order) {
  const std::size_t size = stage.size();
  const auto held_out = static_cast<std::size_t>(std::llround(fraction * static_cast<double>(size)));
  if (held_out == 0 || held_out == size) {
    fail("split: holding out ", fraction, " of ", size, " elements would leave one side empty");
  }
  const auto part = [&](std::size_t first, std::size_t count) {
    const auto pick = [=](std::uint64_t /*epoch*/, std::size_t index) { return order(first + index, size); };
    return Pipeline{selection(stage, count, pick),
                    text(call, first == 0 ? ".train" : ".held_out", " of ", size)};
  };
  return Split<decltype(part(0, 0))>{part(0, size - held_out), part(size - held_out, held_out)};
}

}  // namespace detail

/// Holds out a random `fraction` of the elements: exactly from a source with random access, and on average
/// from a stream. In a time series this leaks, and `tail_split` does not.
inline auto random_split(double fraction, Seed seed) {
  return detail::Adaptor{[=]<class Stage>(const Stage& upstream) {
    detail::check_split(upstream, fraction);
    const Random random = detail::random_for(detail::Use::split, seed);
    const std::string call = detail::text("random_split(", fraction, ", ", detail::seed_text(seed), ')');
    if constexpr (detail::Indexed<Stage>) {
      return detail::split_in_order(upstream, fraction, call, [=](std::size_t index, std::size_t size) {
        return detail::permute(random, index, size);
      });
    } else {
      const auto side = [&](bool held_out) {
        return Pipeline{detail::StreamSide<Stage>{{upstream}, random, fraction, held_out},
                        call + (held_out ? ".held_out" : ".train")};
      };
      return Split<decltype(side(true))>{side(false), side(true)};
    }
  }};
}

/// Holds out the last `fraction` of the elements. On data sorted by class, use `random_split`.
inline auto tail_split(double fraction) {
  return detail::Adaptor{[=]<class Stage>(const Stage& upstream) {
    static_assert(
        detail::Indexed<Stage>,
        "A stream's tail is unknown until it is read: split the list of files, or use random_split.");
    detail::check_split(upstream, fraction);
    return detail::split_in_order(upstream, fraction, detail::text("tail_split(", fraction, ')'),
                                  [](std::size_t index, std::size_t) { return index; });
  }};
}

}  // namespace tenon
