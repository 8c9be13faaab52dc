#pragma once

#include "tenon/backend/cpu/winograd/stacks.hpp"

#include <algorithm>

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// Fetches some tiles of an image, a line of one tile at a time, while products are being taken.
class Upcoming {
 public:
  explicit Upcoming(const NextTiles& next)
      : tiling_{next.tiling},
        image_{next.image},
        tile_{next.tiles.begin},
        lines_{next.lines},
        left_{next.image.data != nullptr ? next.tiles.size() * next.lines : 0} {}

  void fetch(Index turns_left) {
    for (Index count = ceil_div(left_, turns_left); count > 0; --count, --left_, ++line_) {
      if (line_ == lines_) line_ = 0, ++tile_;
      if (line_ == 0) corner_ = tiling_.corner(tile_);
      // Tiles overlap, so each needs only as many pixels as they advance by.
      const Pixel first{corner_.sample, corner_.y + line_, corner_.x - tiling_.left};
      if (first.y < 0 || first.y >= tiling_.height) continue;
      prefetch_rows(image_.slice(first.row(tiling_.height, tiling_.width),
                                 std::min(tiling_.step_across, tiling_.width - first.x)));
    }
  }

 private:
  const Tiling& tiling_;
  View<const float> image_;
  Index tile_;
  int lines_;
  Index left_;
  int line_ = 0;
  Pixel corner_;
};

/// Each panel of b is fetched while the one before is used.
[[gnu::noinline]] TENON_COMPILED void multiply_stacks(int points, Stack a, bool transposed, Stack b, Stack c,
                                                      Index rows, Index depth, bool accumulate,
                                                      const NextTiles& next_first,
                                                      const NextTiles& next_second) {
  Upcoming first{next_first};
  Upcoming second{next_second};
  const Index strips = ceil_div(rows, tile_rows);
  const Index step = trail_floats(std::min(panel_cols, round_up(b.cols, lanes)));
  const Index lines = ceil_div(panel_cols, step);
  // Without fused multiply-adds each term is rounded twice. Shorter running sums win the precision back.
  const Index run = HWY_NATIVE_FMA ? depth : 16;
  Index turns = points * ceil_div(b.cols, panel_cols) * strips;
  for (int point = 0; point < points; ++point) {
    const Left left =
        transposed ? Left{a.at(point), 1, a.row_stride()} : Left{a.at(point), a.row_stride(), 1};
    for (Index col = 0; col < b.cols; col += panel_cols) {
      const View<const float> panel{b.at(point, 0, col), depth,
                                    std::min(panel_cols, round_up(b.cols - col, lanes)), panel_cols};
      const bool last = col + panel_cols >= b.cols;
      const float* const next = last ? b.at(point + 1) : b.at(point, 0, col + panel_cols);
      for (Index strip = 0; strip < strips; ++strip) {
        const Index row = strip * tile_rows;
        Trail trail{next + strip * depth * step, step};
        if (strip >= lines) {
          // Then the next point's a, a share for each of the remaining tiles.
          const Index share = a.point_stride() / (ceil_div(b.cols, panel_cols) * (strips - lines));
          trail = {a.at(point + 1) + (col / panel_cols * (strips - lines) + strip - lines) * share,
                   ceil_div(share, depth)};
        }
        first.fetch(turns);
        second.fetch(turns--);
        const auto height = static_cast<int>(std::min<Index>(tile_rows, rows - row));
        for (Index k = 0; k < depth; k += run) {
          multiply_panel(left.from(row, k), height, panel.slice(k, std::min(run, depth - k)),
                         {c.at(point, row, col), c.row_stride(), accumulate || k > 0}, trail);
        }
      }
    }
  }
}

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
