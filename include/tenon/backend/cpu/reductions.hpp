#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "tenon/backend/cpu/lanes.hpp"
#include "tenon/backend/cpu/team.hpp"

// Sums go in short runs of float additions whose results are added up in turn, so the rounding error hardly
// grows with the size. The parts' results are combined in order.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// A part's share of an extent: some of the rows, or, if there are too few, some of the columns.
struct Share {
  /// Shorter rows are never cut.
  static constexpr Index fewest_columns = 64;

  Range rows;
  Range cols;

  static bool by_rows(Extent extent, int parts) {
    return extent.rows >= Index{4} * parts || extent.cols < fewest_columns;
  }

  Share(Extent extent, int part, int parts) : rows{0, extent.rows}, cols{0, extent.cols} {
    if (by_rows(extent, parts)) {
      rows = rows.share(part, parts);
    } else {
      cols = cols.share(part, parts, 16);
    }
  }
};

/// Even a light kernel is shared out early: its data is already spread over the cores, and slow to collect.
inline int parts_for(const Team& team, Extent extent) {
  constexpr Index cycles_per_vector = 20;
  const Index vectors = extent.rows * ceil_div(extent.cols, lanes);
  return team.parts_for(vectors * cycles_per_vector, vectors);
}

/// The sum over the parts of `partial(part)`.
template <class Total>
Total sum_parts(const Team& team, int parts, const auto& partial) {
  team.run(parts, [&](int part) {
    const Total own = partial(part);
    std::memcpy(team.workspace(part), &own, sizeof own);
  });
  Total total{};
  for (int part = 0; part < parts; ++part) {
    Total own;
    std::memcpy(&own, team.workspace(part), sizeof own);
    total = total + own;
  }
  return total;
}

template <class Term>
[[gnu::noinline]] double sum_elements(const Team& team, Extent extent, const Term& term) {
  const int parts = parts_for(team, extent);
  return sum_parts<double>(team, parts, [&](int part) {
    constexpr Index run = Index{64} * lanes;
    const Term local = term;
    const auto [rows, cols] = Share{extent, part, parts};
    const Index rows_per_run = std::max<Index>(1, run / round_up(extent.cols, lanes));
    double total = 0;
    for (Index row = rows.begin; row < rows.end; row += rows_per_run) {
      for (Index col = cols.begin; col < cols.end; col += run) {
        Vec sum{0};
        sweep(rows.block(row, rows_per_run), cols.block(col, run),
              [&](auto at) TENON_INLINE { sum = sum + at.or_else(local(at), 0); });
        total += sum.sum();
      }
    }
    return total;
  });
}

/// Sums some rows of some columns into `workspace`, one Pack of vectors after another.
template <class Sums, class Term>
void sum_block(const Term& term, Range rows, Range cols, float* workspace) {
  constexpr Index strip = 8;
  constexpr Index run = 64 * strip;
  const Term local = term;
  const Index vectors = ceil_div(cols.size(), lanes);
  auto* const totals = reinterpret_cast<Sums*>(workspace);
  Sums* const recent = totals + vectors;
  std::fill_n(totals, 2 * vectors, Sums{});
  for (Index row = rows.begin; row < rows.end; row += strip) {
    const Index end = std::min(row + strip, rows.end);
    sweep(row, cols, [&](auto at) TENON_INLINE {
      Sums sums = local(at);
      for (Index next = row + 1; next < end; ++next) sums = sums + local(at.on_row(next));
      Sums& kept = recent[(at.col - cols.begin) / lanes];
      kept = kept + sums;
    });
    if ((end - rows.begin) % run != 0 && end != rows.end) continue;
    for (Index v = 0; v < vectors; ++v) totals[v] = totals[v] + std::exchange(recent[v], Sums{});
  }
}

template <class Term, class Finish>
[[gnu::noinline]] void sum_each_column(const Team& team, Extent extent, const Term& term,
                                       const Finish& finish) {
  using Sums = decltype(term(Lanes<true>{}));
  constexpr Index max_cols = Team::workspace_floats / 2 / Sums::size / 16 * 16;
  const auto add_parts = [&](Range cols, Range parts) {
    sweep(0, cols, [&](auto at) TENON_INLINE {
      Sums total{};
      for (Index part = parts.begin; part < parts.end; ++part) {
        total = total + reinterpret_cast<const Sums*>(
                            team.workspace(static_cast<int>(part)))[(at.col - cols.begin) / lanes];
      }
      finish(at, total);
    });
  };
  // Called in two places, and compiled once.
  const FunctionRef<void(Range, Range)> combine{add_parts};

  for (Index first = 0; first < extent.cols; first += max_cols) {
    const Extent block{extent.rows, std::min(max_cols, extent.cols - first)};
    const int parts = parts_for(team, block);
    team.run(parts, [&](int part) {
      const Share share{block, part, parts};
      const Range cols{first + share.cols.begin, first + share.cols.end};
      sum_block<Sums>(term, share.rows, cols, team.workspace(part));
      if (!Share::by_rows(block, parts)) combine(cols, {part, part + 1});
    });
    if (Share::by_rows(block, parts))
      team.run(1, [&](int /*only*/) { combine({first, first + block.cols}, {0, parts}); });
  }
}

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
