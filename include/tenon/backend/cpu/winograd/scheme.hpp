#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "tenon/core/geometry.hpp"

// Winograd's minimal filtering along one axis, derived at compile time. F(m, r) makes m outputs of an r-tap
// filter from m + r - 1 products instead of m * r:
//
//     outputs = result * ((filter * taps) . (data * inputs))
//
// The matrices come from evaluating polynomials at a few small points and at infinity (Toom-Cook).

namespace tenon::detail::winograd {

/// More points would lose too much precision in float32.
inline constexpr int max_points = 8;

struct Matrix {
  int rows = 0;
  int cols = 0;
  std::array<std::array<double, max_points>, max_points> at{};

  [[nodiscard]] constexpr Matrix transposed() const {
    Matrix turned{cols, rows};
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) turned.at[j][i] = at[i][j];
    }
    return turned;
  }

  [[nodiscard]] constexpr Matrix mirrored() const {
    Matrix flipped = *this;
    for (auto& row : flipped.at) std::reverse(row.begin(), row.begin() + cols);
    return flipped;
  }

  /// Adds up neighbouring columns in pairs, which start at column `-lead`.
  [[nodiscard]] constexpr Matrix paired(int lead) const {
    Matrix merged{rows, (cols + lead + 1) / 2};
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) merged.at[i][(j + lead) / 2] += at[i][j];
    }
    return merged;
  }

  [[nodiscard]] constexpr Matrix without_row(int row) const {
    Matrix rest = *this;
    std::rotate(rest.at.begin() + row, rest.at.begin() + row + 1, rest.at.end());
    rest.at[--rest.rows] = rest.at.back() = {};
    return rest;
  }
};

/// Each matrix has a row for each point.
struct Scheme {
  Matrix data;
  Matrix filter;
  /// The transpose of `result` above.
  Matrix gradient;
  /// How far the inputs move from one tile to the next.
  int step = 1;

  [[nodiscard]] constexpr int points() const { return data.rows; }
  [[nodiscard]] constexpr int outputs() const { return gradient.cols; }
};

constexpr Scheme minimal_filter(int outputs, int taps) {
  constexpr std::array<double, max_points - 1> nodes{0, 1, -1, 2, -2, 0.5, -0.5};
  const int points = outputs + taps - 1;
  const int infinity = points - 1;
  Scheme scheme{{points, points}, {points, taps}, {points, outputs}, outputs};
  for (int p = 0; p < points; ++p) {
    // The polynomial that vanishes at every finite point but this one, and its value here.
    auto& polynomial = scheme.data.at[p];
    polynomial[0] = 1;
    double value = 1;
    for (int other = 0; other < infinity; ++other) {
      if (other == p) continue;
      for (int k = infinity; k >= 0; --k)
        polynomial[k] = (k > 0 ? polynomial[k - 1] : 0) - nodes[other] * polynomial[k];
      if (p != infinity) value *= nodes[p] - nodes[other];
    }
    double power = 1;
    for (int k = 0; p != infinity && k < points; ++k, power *= nodes[p]) {
      if (k < taps) scheme.filter.at[p][k] = power / value;
      if (k < outputs) scheme.gradient.at[p][k] = power;
    }
  }
  scheme.filter.at[infinity][taps - 1] = scheme.gradient.at[infinity][outputs - 1] = 1;
  return scheme;
}

/// The point -1 takes alternating sums, which vanish on values that come in equal pairs.
constexpr Scheme without_minus_one(Scheme scheme) {
  constexpr int minus_one = 2;
  return {scheme.data.without_row(minus_one), scheme.filter.without_row(minus_one),
          scheme.gradient.without_row(minus_one), scheme.step};
}

/// `Outputs` outputs of a `Taps`-tap filter. Each scheme type also names the one for its input gradient.
template <int Outputs, int Taps>
struct Plain {
  static constexpr Scheme scheme = minimal_filter(Outputs, Taps);

  struct Adjoint {
    static constexpr Scheme scheme{Plain::scheme.data, Plain::scheme.filter.mirrored(),
                                   Plain::scheme.gradient, Outputs};
  };
};

/// F(4, 3) with 'same' padding, reading an input that stands for its own doubling: (a, b, c, d) for
/// (a, b, b, c, c, d). The input gradient comes out already summed in pairs. Both need 5 points, not 6.
struct Doubled {
  static constexpr Scheme full = minimal_filter(4, 3);
  static constexpr Scheme scheme = without_minus_one({full.data.paired(1), full.filter, full.gradient, 2});

  struct Adjoint {
    static constexpr Scheme scheme =
        without_minus_one({full.data, full.filter.mirrored(), full.gradient.paired(0), 4});
  };
};

/// Products for each output along an axis, with tiles of `outputs`.
constexpr double products_per_output(const Axis& axis, int outputs) {
  return static_cast<double>(ceil_div(axis.out, outputs) * (outputs + axis.kernel - 1)) / axis.out;
}

/// The tile that needs the fewest products. Rounding errors multiply across the axes, so a window that
/// extends along both gets fewer points on each.
constexpr int best_tile(const Axis& axis, const Axis& other) {
  const int points = other.kernel > 1 || axis.kernel <= 3 ? 6 : max_points;
  int best = 1;
  for (int outputs = 2; axis.kernel > 1 && outputs + axis.kernel - 1 <= points; ++outputs) {
    if (products_per_output(axis, outputs) < products_per_output(axis, best)) best = outputs;
  }
  return best;
}

/// The fewest samples for which Winograd's algorithm is faster than the direct method, or 0 if it never is.
constexpr Index least_samples(const Geometry& g) {
  const int down = best_tile(g.height, g.width);
  const int across = best_tile(g.width, g.height);
  const auto dense = [](const Axis& axis, int tile) {
    return axis.stride == 1 && axis.dilation == 1 && (tile > 1 || axis.kernel == 1);
  };
  if (!dense(g.height, down) || !dense(g.width, across) || g.in_channels < 8) return 0;
  // A causal layer's outputs must not change with later inputs, which would reach them through a tile's
  // rounding.
  if (g.width.pad_before > 0 && g.width.pad_after() == 0) return 0;

  // Transforms cost about as much as 16 channels' products, and the direct method's patches as much as 8.
  const double saving =
      g.taps() / (products_per_output(g.height, down) * products_per_output(g.width, across));
  const double gain =
      saving * (1 + 8.0 / g.out_channels) / (1.2 * (1 + 16.0 / g.in_channels + 16.0 / g.out_channels));
  const Index tiles = ceil_div(g.height.out, down) * ceil_div(g.width.out, across);
  if (tiles >= 16) return gain >= 1 ? 1 : 0;
  // Small images come with many channels, whose weights' transform costs about as much as 32 tiles.
  return gain < 1.2 ? 0 : static_cast<Index>(32 / (gain - 1)) / tiles + 1;
}

constexpr bool pays(const Geometry& g) { return least_samples(g) == 1; }

}  // namespace tenon::detail::winograd
