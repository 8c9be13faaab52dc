#pragma once

#include "tenon/backend/cpu/gemm.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "tenon/backend/cpu/blocked_product.hpp"
#include "tenon/backend/cpu/prepared_product.hpp"

// Sharing a product among threads. Every kernel gives part p the p-th share of a matrix's rows, so that is
// what its cache holds. Between cores that share no cache, ignoring this can cost more than the arithmetic.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// For few rows and a large transposed b, such as a dense layer's input gradient. Turning the product around
/// reads b where it lies, and transposes only the small operand and the result.
inline void multiply_turned(const Product& product, Range cols, Range depth, View<float> direct,
                            float* workspace) {
  const Product turned{.a = plain(product.b.matrix), .b = transposed(product.a.matrix)};
  const Index stride = round_up(product.rows, lanes);
  const Index block = cols.even_block(BlockedProduct::gathered_floats / stride, lanes);
  for (Index first = cols.begin; first < cols.end; first += block) {
    const Range part = cols.block(first, block);
    const View<float> result{workspace + BlockedProduct::packed_floats, part.size(), product.rows, stride};
    BlockedProduct{turned, workspace, result}.run(part, {0, product.rows}, depth);
    const View<float> upright = direct.data != nullptr
                                    ? direct.columns(first - cols.begin, part.size())
                                    : View<float>{workspace, product.rows, part.size(), block};
    for (Index i = 0; i < part.size(); i += lanes) {
      transpose_strip(result.slice(i, std::min<Index>(lanes, part.size() - i)), upright.data + i,
                      upright.stride);
    }
    if (direct.data == nullptr) product.deliver({0, product.rows}, part, upright);
  }
}

/// A b of up to this many columns would leave most lanes empty.
inline constexpr int narrow_cols = std::max(lanes / 4, 1);

/// For such a b, the lanes run along the depth instead.
inline void multiply_narrow(const Product& product, Range rows, Range depth, View<float> direct,
                            float* workspace) {
  const View<float> result{workspace, 1, lanes};
  const View<float> b{workspace + lanes, product.cols, depth.size(), round_up(depth.size(), lanes)};
  for (Index col = 0; col < b.rows; ++col) {
    for (Index k = 0; k < b.cols; ++k) b(col, k) = product.b.matrix(depth.begin + k, col);
  }
  const View<const float> a = product.a.matrix.columns(depth.begin, depth.size());
  for (Index row = rows.begin; row < rows.end; ++row) {
    Pack<Vec, narrow_cols> sums{};
    sweep(row, {0, a.cols}, [&](auto at) TENON_INLINE {
      for (int col = 0; col < narrow_cols; ++col) {
        if (col < b.rows) sums[col] = Vec::fma(at.load(a), at.on_row(col).load(b), sums[col]);
      }
    });
    float* const out = direct.data != nullptr ? &direct(row - rows.begin, 0) : result.data;
    Vec{0}.store(out);
    for (int col = 0; col < narrow_cols; ++col) out[col] = sums[col].sum();
    if (direct.data == nullptr) product.deliver({row, row + 1}, {0, product.cols}, result);
  }
}

[[gnu::noinline]] inline void multiply_share(const Product& product, Range rows, Range cols, Range depth,
                                             View<float> direct, float* workspace) {
  if (rows.size() == 0 || cols.size() == 0) return;
  const bool plain_operands =
      !product.a.transposed && !product.gather_a && !product.b.transposed && !product.pack_b;
  if (plain_operands && product.cols <= narrow_cols && depth.size() >= Index{4} * lanes &&
      depth.size() * narrow_cols <= BlockedProduct::packed_floats)
    return multiply_narrow(product, rows, depth, direct, workspace);
  const bool turns = product.b.transposed && !product.pack_b && !product.a.transposed &&
                     rows.size() == product.rows && rows.size() <= BlockedProduct::few_rows &&
                     2 * rows.size() <= std::min(cols.size(), depth.size());
  if (turns) return multiply_turned(product, cols, depth, direct, workspace);
  BlockedProduct{product, workspace, direct}.run(rows, cols, depth);
}

/// Each part sums over its share of the depth. The shares are then added in a fixed order.
inline void multiply_split_by_depth(const Team& team, int parts, const Product& product, Range rows,
                                    Range cols) {
  const auto partial = [&](int part) {
    return View<float>{team.workspace(part) + BlockedProduct::partial_offset, rows.size(),
                       round_up(cols.size(), lanes)};
  };
  team.run(parts, [&](int part) {
    multiply_share(product, rows, cols, Range{0, product.depth}.share(part, parts), partial(part),
                   team.workspace(part));
  });
  const int adders =
      team.parts_for(rows.size() * cols.size() * parts / 2, std::min<Index>(parts, rows.size()));
  team.run(adders, [&](int adder) {
    const Range own = Range{0, rows.size()}.share(adder, adders);
    const View<float> total = partial(adder);
    for (int part = 0; part < parts; ++part) {
      const View<float> more = partial(part);
      if (part == adder) continue;
      sweep(own, {0, total.cols},
            [&](auto at) TENON_INLINE { at.store(total, at.load(total) + at.load(more)); });
    }
    product.deliver({rows.begin + own.begin, rows.begin + own.end}, cols, total.slice(own.begin, own.size()));
  });
}

inline void multiply_split_by_depth(const Team& team, int parts, const Product& product) {
  const Range rows{0, product.rows};
  const Range cols{0, product.cols};
  const Index col_block =
      cols.even_block(BlockedProduct::partial_floats / std::min<Index>(product.rows, 384), panel_cols);
  const Index row_block =
      rows.even_block(BlockedProduct::partial_floats / std::min(col_block, round_up(product.cols, lanes)));
  for (Index row = 0; row < rows.end; row += row_block) {
    for (Index col = 0; col < cols.end; col += col_block) {
      multiply_split_by_depth(team, parts, product, rows.block(row, row_block), cols.block(col, col_block));
    }
  }
}

enum class Split : std::uint8_t { rows, cols, depth };

/// The split with the least cost for one part: its arithmetic, and the values that it fetches from other
/// cores.
inline Split best_split(const Product& p, int parts) {
  const auto cost = [&](Index rows, Index cols, Index depth, Index foreign) {
    return round_up(rows, 2) * round_up(cols, lanes) * depth / (Index{2} * lanes) + foreign / 2;
  };
  const Index a = p.rows * p.depth / (p.gather_a ? 4 : 1);
  const Index b = p.depth * p.cols;
  const Index c = 2 * p.rows * p.cols;
  const auto unless = [&](bool owned, Index size) { return owned ? 0 : size / parts; };
  const std::array costs{cost(ceil_div(p.rows, parts), p.cols, p.depth, unless(!p.a.transposed, a) + b),
                         cost(p.rows, ceil_div(p.cols, parts), p.depth, a + unless(p.b.transposed, b) + c),
                         cost(p.rows, p.cols, ceil_div(p.depth, parts),
                              unless(p.a.transposed, a) + unless(!p.b.transposed, b) + c)};
  return static_cast<Split>(std::min_element(costs.begin(), costs.end() - int{p.depth < parts}) -
                            costs.begin());
}

[[gnu::noinline]] TENON_COMPILED void multiply(const Team& team, const Product& product) {
  if (product.b.prepared) return multiply_prepared(team, product);
  const Index cycles = (product.rows + 8) * ceil_div(product.cols, lanes) * product.depth / 2;
  const int parts = team.parts_for(cycles, cycles);
  const Split split = parts > 1 ? best_split(product, parts) : Split::rows;
  if (split == Split::depth) return multiply_split_by_depth(team, parts, product);

  team.run(parts, [&](int part) {
    Range rows{0, product.rows};
    Range cols{0, product.cols};
    split == Split::rows ? rows = rows.share(part, parts) : cols = cols.share(part, parts, lanes);

    const View<float> direct =
        product.direct.data == nullptr ? View<float>{} : part_of(product.direct, rows, cols);
    multiply_share(product, rows, cols, {0, product.depth}, direct, team.workspace(part));
  });
}

[[gnu::noinline]] TENON_COMPILED void prepare_panels(Factor<float> b, float* to) {
  const PreparedPanels panels{b.rows(), b.cols()};
  for (Index panel = 0; panel < panels.count; ++panel) {
    const Range own = panels.columns(panel);
    const Panels one{panels.at(to, own).data, panels.depth, own.size()};
    const View<const float> source = stored_part(b, {0, panels.depth}, own);
    b.transposed ? pack_columns(source, one) : pack_rows(source, one);
  }
}

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
