#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "tenon/graph/chain_plan.hpp"

// Choosing which runs of layers to recompute, so that training fits a limit. Each layer is recomputed at most
// once, and the last run, which is needed at once, never is.

namespace tenon::detail {

/// Segment k is the nodes from `bounds[k]` to `bounds[k + 1]`. Those before the first and after the last run
/// as usual.
template <std::size_t N>
struct Segments {
  std::array<std::size_t, N + 1> bounds{1};
  std::size_t count = 0;
  bool fits = false;
};

/// Estimates from the plan without recomputation. The plan of the result is made afresh, and has the last
/// word.
template <std::size_t N>
struct SegmentCosts {
  ChainPlan<N> plan;
  std::array<Index, N + 1> edges;

  /// The most that the nodes from `first` to `end` hold at once.
  [[nodiscard]] constexpr Index peak(std::size_t first, std::size_t end) const {
    Index most = 0;
    for (std::size_t i = first; i < end; ++i) {
      const Index scratch = std::max(plan.forward_scratch[i], plan.backward_scratch[i]);
      most = std::max(most, plan.saved_after[i] - plan.saved_after[first - 1] + scratch);
    }
    return most;
  }

  /// From the front, the longest segments that fit, until what is left fits as it is.
  [[nodiscard]] constexpr Segments<N> within(Index limit) const {
    Segments<N> chosen;
    Index kept = 0;
    for (std::size_t first = 1; kept + peak(first, N) > limit;) {
      std::size_t best = first;
      for (std::size_t end = first + 1; end < N; ++end) {
        if (kept + peak(first, end) + 3 * edges[end] > limit) continue;
        // A large output is dear to keep, so a shorter segment that ends on a much smaller one is better.
        if (best == first || edges[end] <= 2 * edges[best]) best = end;
        if (best == end && kept + edges[end] + peak(end, N) <= limit) break;
      }
      if (best == first) return chosen;
      kept += edges[best];
      chosen.bounds[++chosen.count] = first = best;
    }
    chosen.fits = true;
    return chosen;
  }

  /// The choice for `limit`, or else for about the least limit that has one.
  [[nodiscard]] constexpr Segments<N> nearest(Index limit) const {
    for (limit = std::max(limit, plan.peak / 64);; limit += limit / 16 + 1) {
      if (const Segments<N> chosen = within(limit); chosen.fits) return chosen;
    }
  }
};

}  // namespace tenon::detail
