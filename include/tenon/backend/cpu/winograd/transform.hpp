#pragma once

#include <utility>

#include "tenon/backend/cpu/microkernel.hpp"
#include "tenon/backend/cpu/winograd/scheme.hpp"

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// The matrices of a scheme S, as types.
template <class S>
struct DataOf {
  static constexpr winograd::Matrix matrix = S::scheme.data;
};
template <class S>
struct FilterOf {
  static constexpr winograd::Matrix matrix = S::scheme.filter;
};
template <class S>
struct GradientOf {
  static constexpr winograd::Matrix matrix = S::scheme.gradient;
};
template <class M>
struct Transposed {
  static constexpr winograd::Matrix matrix = M::matrix.transposed();
};

/// Row R of M times `in`, with nothing spent on the zeros and ones.
template <class M, int R, int Column = M::matrix.cols - 1, bool First = true>
TENON_KERNEL Vec row_times(const Pack<Vec, M::matrix.cols>& in, Vec sum = 0.0F) {
  if constexpr (Column < 0) {
    return sum;
  } else if constexpr (constexpr auto factor = static_cast<float>(M::matrix.at[R][Column]); factor == 0) {
    return row_times<M, R, Column - 1, First>(in, sum);
  } else if constexpr (First) {
    return row_times<M, R, Column - 1, false>(in, factor == 1 ? in[Column] : in[Column] * factor);
  } else if constexpr (factor == 1 || factor == -1) {
    return row_times<M, R, Column - 1, false>(in, factor == 1 ? sum + in[Column] : sum - in[Column]);
  } else {
    return row_times<M, R, Column - 1, false>(in, Vec::fma(in[Column], factor, sum));
  }
}

template <class M, int... R>
TENON_KERNEL Pack<Vec, M::matrix.rows> times(const Pack<Vec, M::matrix.cols>& in,
                                             std::integer_sequence<int, R...> /*rows*/) {
  return {row_times<M, R>(in)...};
}

/// Where a transformed tile goes: each point's channels, cut into panels.
struct Spread {
  float* first;
  Index point_stride;
  Index panel_stride = panel_cols;
};

/// `Down * tile * Across^T` for every channel. Whole vectors are written, with zeros past the last channel.
template <class Down, class Across>
struct TileTransform {
  static constexpr int in_height = Down::matrix.cols;
  static constexpr int in_width = Across::matrix.cols;
  static constexpr int out_height = Down::matrix.rows;
  static constexpr int out_width = Across::matrix.rows;

  /// The first channel of each of the tile's pixels, row by row.
  using Sources = Pack<const float*, in_height * in_width>;

  /// Evenly spaced pixels.
  static Sources spaced(const float* first, Index stride) {
    Sources sources;
    for (int i = 0; i < Sources::size; ++i) sources[i] = first + i * stride;
    return sources;
  }

  [[gnu::noinline]] static void apply(const Sources& from, Index channels, Spread to) {
    sweep(0, {0, channels}, [&](auto at) TENON_INLINE {
      Pack<Pack<Vec, out_width>, in_height> half;
#pragma GCC unroll 8
      for (int i = 0; i < in_height; ++i) {
        Pack<Vec, in_width> row;
#pragma GCC unroll 8
        for (int j = 0; j < in_width; ++j) row[j] = at.load(from[i * in_width + j] + at.col);
        half[i] = times<Across>(row, std::make_integer_sequence<int, out_width>{});
      }
      float* const out = to.first + at.col / panel_cols * to.panel_stride + at.col % panel_cols;
#pragma GCC unroll 8
      for (int j = 0; j < out_width; ++j) {
        Pack<Vec, in_height> column;
#pragma GCC unroll 8
        for (int i = 0; i < in_height; ++i) column[i] = half[i][j];
        const auto whole = times<Down>(column, std::make_integer_sequence<int, out_height>{});
#pragma GCC unroll 8
        for (int i = 0; i < out_height; ++i) whole[i].store(out + (i * out_width + j) * to.point_stride);
      }
    });
  }
};

/// Images, and how tiles are laid over them.
struct Tiling {
  int height;
  int width;
  int tiles_down;
  int tiles_across;
  int step_down;
  int step_across;
  int top = 0;
  int left = 0;

  [[nodiscard]] Pixel corner(Index tile) const {
    const Pixel place = Pixel::of(tile, tiles_down, tiles_across);
    return {place.sample, top + place.y * step_down, left + place.x * step_across};
  }

  /// Transforms some tiles of `image`, one row of `to` each. `zeros` stands in for the padding.
  template <class Transform>
  void gather(View<const float> image, Range tiles, const float* zeros, Spread to, Index row_stride) const {
    for (Index tile = tiles.begin; tile < tiles.end; ++tile, to.first += row_stride) {
      const Pixel first = corner(tile);
      typename Transform::Sources sources;
      for (int i = 0; i < Transform::in_height; ++i) {
        for (int j = 0; j < Transform::in_width; ++j) {
          const Pixel p{first.sample, first.y + i, first.x + j};
          const bool inside = p.y >= 0 && p.y < height && p.x >= 0 && p.x < width;
          sources[i * Transform::in_width + j] = inside ? &image(p.row(height, width), 0) : zeros;
        }
      }
      Transform::apply(sources, image.cols, to);
    }
  }
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
