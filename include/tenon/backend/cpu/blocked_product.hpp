#pragma once

#include <algorithm>
#include <utility>

#include "tenon/backend/cpu/product.hpp"
#include "tenon/backend/cpu/team.hpp"

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// Where a block of a factor is stored. Empty if the factor is made by a callback.
inline View<const float> stored_part(const Factor<float>& factor, Range rows, Range cols) {
  if (factor.matrix.data == nullptr || rows.size() == 0 || cols.size() == 0) return {};
  return factor.transposed ? part_of(factor.matrix, cols, rows) : part_of(factor.matrix, rows, cols);
}

/// Cuts a matrix into trails of `length` prefetches, so that it arrives while other tiles are multiplied.
class Lookahead {
 public:
  Lookahead(View<const float> matrix, Index length) : next_{matrix.data} {
    if (matrix.data == nullptr) return;
    if (matrix.stride <= 2 * matrix.cols) {
      const Index span = matrix.rows * matrix.stride;
      left_ = ceil_div(span, 16 * length), step_ = ceil_div(span, left_ * length), jump_ = step_ * length;
    } else if (matrix.rows * 2 > length) {
      left_ = ceil_div(matrix.cols, 16), step_ = matrix.stride, jump_ = 16;
    } else {
      left_ = matrix.rows, step_ = ceil_div(matrix.cols, length), jump_ = matrix.stride;
    }
  }

  [[nodiscard]] bool done() const { return left_ <= 0; }
  Trail take() { return left_-- > 0 ? Trail{std::exchange(next_, next_ + jump_), step_} : Trail{}; }

 private:
  const float* next_;
  Index left_ = 0;
  Index step_ = 0;
  Index jump_ = 0;
};

/// One thread's share of a product. A strip of a stays in L1 while a packed block of b streams from L2.
class BlockedProduct {
 public:
  static constexpr Index packed_floats = Index{64} << 10;
  static constexpr Index gathered_floats = Index{32} << 10;
  /// Results that are not yet complete. A share of a sum over the depth is kept in the same place.
  static constexpr Index partial_offset = packed_floats + gathered_floats;
  static constexpr Index partial_floats = Team::workspace_floats - partial_offset;

  /// With so few rows, fetching and packing b is a large part of the work.
  static constexpr Index few_rows = 64;

  /// The share's results go to `direct` if it is set, and otherwise to the product's `deliver`.
  BlockedProduct(const Product& product, float* workspace, View<float> direct)
      : p_{product}, workspace_{workspace}, direct_{direct} {}

  [[gnu::noinline]] void run(Range rows, Range cols, Range depth) const {
    const auto [depth_block, col_block] = block_sizes(rows, cols, depth);
    const bool is_direct = direct_.data != nullptr;
    const bool keeps_results = depth_block < depth.size() && !is_direct;
    const Index result_stride = round_up(std::min(col_block, cols.size()), 16) | 16;
    const Index row_block =
        keeps_results ? rows.even_block(partial_floats / result_stride, tile_rows) : rows.size();

    for (Index col = cols.begin; col < cols.end; col += col_block) {
      for (Index row = rows.begin; row < rows.end; row += row_block) {
        Block block{rows.block(row, row_block), cols.block(col, col_block)};
        block.results = is_direct
                            ? View<float>{&direct_(row - rows.begin, col - cols.begin), 0, 0, direct_.stride}
                            : View<float>{workspace_ + partial_offset, 0, 0, result_stride};
        block.transient = !is_direct && !keeps_results;
        for (Index k = depth.begin; k < depth.end; k += depth_block) {
          block.depth = depth.block(k, depth_block);
          const bool deeper = block.depth.end < depth.end;
          block.accumulate = k > depth.begin;
          block.deliver = !is_direct && !deeper;
          block.next_b = stored_part(
              p_.b, depth.block(deeper ? block.depth.end : depth.begin, depth_block),
              deeper || block.rows.end < rows.end ? block.cols : cols.block(block.cols.end, col_block));
          multiply(block);
        }
      }
    }
  }

 private:
  struct Block {
    Range rows;
    Range cols;
    Range depth{};
    View<float> results{};
    /// The part of b to fetch meanwhile.
    View<const float> next_b{};
    /// Each strip is delivered as soon as it is made, so all can use the same memory.
    bool transient = false;
    bool accumulate = false;
    bool deliver = false;
  };

  /// The depth and the columns of a block of b.
  [[nodiscard]] std::pair<Index, Index> block_sizes(Range rows, Range cols, Range depth) const {
    const bool plain_operands = !p_.a.transposed && !p_.gather_a && !p_.b.transposed;
    // With few rows, b goes into L1 in small blocks, while the next is on its way.
    if (plain_operands && rows.size() > tile_rows && rows.size() <= few_rows)
      return {depth.even_block(96), 64};

    Index limit = cols.size() <= 2 * lanes ? 1024 : 384;
    // A transposed strip takes a cache line for each step. A gathered one is made again for each block of
    // columns.
    if (p_.a.transposed || (p_.gather_a && cols.size() > 3 * panel_cols))
      limit = depth.size() <= 192 ? 192 : 128;
    const Index deep = depth.even_block(limit);
    return {deep, cols.even_block(std::clamp<Index>(packed_floats / deep, panel_cols, 1024), panel_cols)};
  }

  void multiply(const Block& block) const {
    const Panels panels{workspace_, block.depth.size(), block.cols.size()};
    // A single strip would use each packed value only once.
    const bool in_place =
        block.rows.size() <= tile_rows && !p_.pack_b && !p_.b.transposed && panels.cols % lanes == 0;
    if (!in_place) pack(block, panels);

    // Transposed or short strips go several at a time, to share cache lines and the cost of the callbacks.
    const Index strips = p_.a.transposed ? 8 : std::clamp<Index>(512 / (panels.cols + panels.depth), 1, 8);
    const Index group_rows = strips * tile_rows;

    Lookahead next_b{in_place ? View<const float>{} : block.next_b, panels.depth};
    for (Index first = block.rows.begin; first < block.rows.end; first += group_rows) {
      const Range group = block.rows.block(first, group_rows);
      const Left a = left(group, block.depth, panels.cols);
      Lookahead next_a{stored_part(p_.a, block.rows.block(group.end, group_rows), block.depth), panels.depth};
      Index undelivered = first;
      for (Index row = group.begin; row < group.end; row += tile_rows) {
        const Range strip = group.block(row, tile_rows);
        const Index origin = block.transient ? undelivered : block.rows.begin;
        const View<float> c = block.results.slice(row - origin, strip.size());
        for (Index col = 0; col < panels.cols; col += panel_cols) {
          View<const float> b = panels.at(col);
          if (in_place)
            b = p_.b.matrix.slice(block.depth.begin, b.rows).columns(block.cols.begin + col, b.cols);
          const Trail trail = next_a.done() || block.rows.size() <= few_rows ? next_b.take() : next_a.take();
          multiply_panel(a.from(row - first), static_cast<int>(c.rows), b,
                         {c.data + col, c.stride, block.accumulate}, trail);
        }
        if (!block.deliver || (panels.cols <= panel_cols && strip.end < group.end)) continue;
        p_.deliver({undelivered, strip.end}, block.cols,
                   block.results.slice(undelivered - origin, strip.end - undelivered));
        undelivered = strip.end;
      }
    }
  }

  void pack(const Block& block, Panels panels) const {
    if (p_.pack_b) return p_.pack_b(block.depth, block.cols, panels);
    const View<const float> source = stored_part(p_.b, block.depth, block.cols);
    p_.b.transposed ? pack_columns(source, panels) : pack_rows(source, panels);
  }

  [[nodiscard]] Left left(Range rows, Range depth, Index cols) const {
    const Range down = p_.a.transposed ? depth : rows;
    const Range across = p_.a.transposed ? rows : depth;
    // An odd number of cache lines from row to row spreads a column over all of the cache's sets.
    const View<float> copy{workspace_ + packed_floats, down.size(), across.size(),
                           round_up(across.size(), 16) | 16};
    View<const float> source = copy;
    if (p_.gather_a) {
      p_.gather_a(down, across, copy);
    } else if (p_.a.transposed && cols > panel_cols && p_.a.matrix.stride % 256 == 0) {
      const View<const float> from = part_of(p_.a.matrix, down, across);
      sweep({0, from.rows}, {0, from.cols}, [&](auto at) TENON_INLINE { at.store(copy, at.load(from)); });
    } else {
      source = part_of(p_.a.matrix, down, across);
    }
    return p_.a.transposed ? Left{source.data, 1, source.stride} : Left{source.data, source.stride, 1};
  }

  const Product& p_;
  float* workspace_;
  View<float> direct_;
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
