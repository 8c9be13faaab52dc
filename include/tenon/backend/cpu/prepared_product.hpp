#pragma once

#include <algorithm>

#include "tenon/backend/cpu/blocked_product.hpp"

// Products whose right side was packed beforehand, as a Predictor's weights are. With few rows each weight is
// used only a few times, so what counts is reading the weights in one stream, and only once.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// c = a * b for a single row. Its few sums would wait on each other, so several steps in depth go at once.
template <int Vectors = tile_vectors>
void multiply_row(const float* a, View<const float> b, float* c) {
  if constexpr (Vectors > 1) {
    if (b.cols < Index{Vectors} * lanes) return multiply_row<Vectors - 1>(a, b, c);
  }
  constexpr int steps = 8 / Vectors;
  Pack<Pack<Vec, Vectors>, steps> sums{};
  const auto add = [&](Index k, int step) TENON_INLINE {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v)
      sums[step][v] = Vec::fma(a[k], Vec::load(b.data + (k * Vectors + v) * lanes), sums[step][v]);
  };
  Index k = 0;
  for (; k + steps <= b.rows; k += steps) {
#pragma GCC unroll 8
    for (int step = 0; step < steps; ++step) add(k + step, step);
  }
  for (; k < b.rows; ++k) add(k, 0);
#pragma GCC unroll 8
  for (int step = 1; step < steps; ++step) sums[0] = sums[0] + sums[step];
#pragma GCC unroll 8
  for (int v = 0; v < Vectors; ++v) sums[0][v].store(c + v * lanes);
}

/// One thread's share: each panel in turn meets a block of rows, while what comes next is fetched.
class PreparedProduct {
 public:
  PreparedProduct(const Product& product, float* workspace)
      : p_{product}, b_{product.depth, product.cols}, workspace_{workspace} {}

  void run(Range rows, Range panels) {
    const Index fitting = p_.gather_a ? std::max<Index>(gathered_floats / (p_.depth + 32), 12) : most_rows;
    const Index row_block = rows.even_block(std::min(most_rows, fitting), tile_rows);
    const Index strips = ceil_div(row_block, tile_rows);
    // Where memory sets the pace, short blocks keep it evenly busy.
    depth_block_ = Range{0, p_.depth}.even_block(strips <= 2 ? 48 : strips <= 5 ? 128 : 256);

    for (Index row = rows.begin; row < rows.end; row += row_block) {
      const Range block = rows.block(row, row_block);
      if (row > rows.begin)
        next_a_ = {stored_part(p_.a, rows.block(block.end, row_block), {0, p_.depth}), depth_block_};
      for (Index n = panels.begin; n < panels.end; ++n) multiply(block, b_.columns(n), n == panels.begin);
    }
  }

 private:
  static constexpr Index most_rows = 96;
  static constexpr Index result_floats = most_rows * panel_cols;
  static constexpr Index gathered_floats = Team::workspace_floats - result_floats;

  void multiply(Range rows, Range cols, bool first_panel) {
    const View<const float> panel = b_.at(p_.b.matrix.data, cols);
    const View<float> c = p_.direct.data != nullptr ? part_of(p_.direct, rows, cols)
                                                    : View<float>{workspace_, rows.size(), panel.cols};
    const Range depth{0, p_.depth};
    const Index span = p_.gather_a ? gathered_floats / rows.size() - 32 : depth.end;
    for (Index k = 0; k < depth.end; k += span) {
      const Range part = depth.block(k, span);
      // Patches that fit the workspace are gathered for the first panel, and serve the others.
      const View<const float> a = left(rows, part, first_panel || span < depth.end);
      accumulate(a, panel.slice(k, part.size()), c, k > 0);
    }
    if (p_.direct.data == nullptr) p_.deliver(rows, cols, c);
  }

  [[nodiscard]] View<const float> left(Range rows, Range depth, bool gather) const {
    if (!p_.gather_a) return part_of(p_.a.matrix, rows, depth);
    const View<float> patches{workspace_ + result_floats, rows.size(), depth.size(),
                              round_up(depth.size(), 16) | 16};
    if (gather) p_.gather_a(rows, depth, patches);
    return patches;
  }

  void accumulate(View<const float> a, View<const float> panel, View<float> c, bool add) {
    const Range depth{0, panel.rows};
    const Index strips = ceil_div(a.rows, tile_rows);
    for (Index k = 0; k < depth.end; k += depth_block_) {
      const View<const float> b = panel.slice(k, depth.block(k, depth_block_).size());
      // Panels, and the kernels of one layer after another, lie end to end.
      const Index step = std::min(ceil_div(b.cols, strips), trail_floats(b.cols));
      Trail next{&b(b.rows, 0), step};
      for (Index row = 0; row < a.rows; row += tile_rows, next.first += step * b.rows) {
        multiply_panel({&a(row, k), a.stride, 1}, static_cast<int>(std::min<Index>(tile_rows, a.rows - row)),
                       b, {&c(row, 0), c.stride, add || k > 0}, next_a_.done() ? next : next_a_.take());
      }
    }
  }

  const Product& p_;
  PreparedPanels b_;
  float* workspace_;
  Index depth_block_ = 0;
  /// The first block of rows brings the weights into the cache. Each later one fetches the rows that follow.
  Lookahead next_a_{{}, 1};
};

/// A single row leaves nothing to block. The panels are read forward and backward by turns, since the end of
/// the last reading is still in the cache.
inline void multiply_prepared_row(const Team& team, int parts, const Product& p, PreparedPanels b) {
  const bool backward = team.alternate(p.b.matrix.data);
  team.run(parts, [&](int part) {
    const Range panels = Range{0, b.count}.share(part, parts);
    float* const c = p.direct.data != nullptr ? p.direct.data : team.workspace(part);
    for (Index n = 0; n < panels.size(); ++n) {
      const Range cols = b.columns(backward ? panels.end - 1 - n : panels.begin + n);
      multiply_row(p.a.matrix.data, b.at(p.b.matrix.data, cols), c + cols.begin);
    }
    const Range own{b.columns(panels.begin).begin, b.columns(panels.end - 1).end};
    if (p.direct.data == nullptr) p.deliver({0, 1}, own, {c + own.begin, 1, own.size()});
  });
}

[[gnu::noinline]] inline void multiply_prepared(const Team& team, const Product& product) {
  if (product.a.transposed) fail("gemm: the left side of a prepared kernel cannot be transposed");
  const PreparedPanels b{product.depth, product.cols};
  const Index strips = ceil_div(product.rows, tile_rows);
  const int parts = team.parts_for((product.rows + 2) * b.floats() / (Index{2} * lanes), b.count * strips);
  if (product.rows == 1 && !product.gather_a && product.cols <= Team::workspace_floats)
    return multiply_prepared_row(team, parts, product, b);

  // Threads keep to their rows, unless those are too few to hide reading all of the weights.
  const bool by_panels = product.rows < Index{32} * parts;
  const Index across = by_panels ? std::min<Index>(parts, b.count) : ceil_div(parts, strips);
  const Index down = parts / across;

  team.run(static_cast<int>(across * down), [&](int part) {
    PreparedProduct{product, team.workspace(part)}.run(Range{0, product.rows}.share(part / across, down),
                                                       Range{0, b.count}.share(part % across, across));
  });
}

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
