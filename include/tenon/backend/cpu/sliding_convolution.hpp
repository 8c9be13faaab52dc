#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "tenon/backend/cpu/direct_convolution.hpp"
#include "tenon/backend/cpu/slide.hpp"

// With few channels, gathering patches costs more than multiplying them. These passes broadcast each value
// from its line of the image, at a distance that the compiler knows, and keep the whole kernel in the cache.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// A register tile of sums, whose rows take their left factors `Spread` values apart.
template <int Rows, int Vectors, Index Spread>
struct SlidingTile {
  Pack<Pack<Vec, Vectors>, Rows> sums{};

  TENON_KERNEL void add(const float* left, Index left_step, const float* right, Index right_step,
                        Index depth) {
#pragma GCC unroll 1
    for (Index k = 0; k < depth; ++k, left += left_step, right += right_step) {
      Pack<Vec, Vectors> factors;
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) factors[v] = Vec::load(right + v * lanes);
#pragma GCC unroll 16
      for (int r = 0; r < Rows; ++r) {
        const Vec value = left[r * Spread];
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) sums[r][v] = Vec::fma(value, factors[v], sums[r][v]);
      }
    }
  }

  /// In ascending order, so that a row may be shorter than its vectors.
  TENON_KERNEL void store(const Target& to) const {
#pragma GCC unroll 16
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        float* const at = to.data + r * to.stride + v * lanes;
        (to.accumulate ? sums[r][v] + Vec::load(at) : sums[r][v]).store(at);
      }
    }
  }
};

/// Some pixels of a line as consecutive values, with zeros past either end. It may write a vector too many.
template <int Channels>
TENON_KERNEL const float* copy_line(View<const float> line, Range pixels, float* to) {
  const Index begin = std::clamp<Index>(0, pixels.begin, pixels.end);
  const Index end = std::clamp(line.rows, begin, pixels.end);
  const auto place = [&](Index pixel) TENON_INLINE { return to + (pixel - pixels.begin) * Channels; };
  const auto clear = [&](Index from, Index until) TENON_INLINE {
    for (float* at = place(from); at < place(until); at += lanes) Vec{0}.store(at);
  };
  const auto copy = [&](Index pixel, Index count) TENON_INLINE {
    sweep(0, {0, count},
          [&](auto at) TENON_INLINE { at.load(&line(pixel, at.col)).store(place(pixel) + at.col); });
  };
  clear(pixels.begin, begin);
  if (line.stride == Channels) {
    copy(begin, (end - begin) * Channels);
  } else {
    for (Index pixel = begin; pixel < end; ++pixel) copy(pixel, Channels);
  }
  clear(end, pixels.end);
  return to;
}

/// The passes of one Slide. Their unit of work is a segment: some positions of one line of the result.
template <class G, bool Transposed>
class Sliding {
  static constexpr Slide s = best_slide(G::value(), Transposed);
  static constexpr int window_lines = s.g.height.kernel;
  static constexpr Index tile = s.tile_for(s.positions);
  /// The values from one position to the next, in the source and in the result.
  static constexpr Index source_step = Index{s.advance} * s.channels;
  static constexpr Index result_step = Index{s.fold} * s.filters;

  /// A segment's source and results take up to half of L1.
  static constexpr Index segment = Range{0, s.positions}.even_block(
      std::max(tile, 4096 / (window_lines * source_step + result_step)), tile);
  static constexpr Index per_line = ceil_div(s.positions, segment);
  static constexpr Index line_floats = aligned(s.reach(segment) * s.channels) + 16;
  static constexpr Index results_offset = aligned(s.kernel_floats);
  static constexpr Index lines_offset = results_offset + aligned(segment * result_step + s.kernel_cols);

 public:
  static constexpr Index kernel_floats = s.kernel_floats;
  /// The kernel is small, a line fills the registers, and little of what is copied goes unread. A pointwise
  /// convolution is left to gemm.
  static constexpr bool pays = !s.g.pointwise() && kernel_floats <= Index{24} << 10 &&
                               tile * s.vectors >= 5 && s.reach(segment) <= 2 * segment * s.taps &&
                               lines_offset + window_lines * line_floats <= Team::workspace_floats;

  static void widen(View<const float> w, float* to) {
    zero_run(kernel_floats, to);
    for (int tap = 0; tap < s.g.taps(); ++tap) {
      const View<const float> weights = w.slice(Index{tap} * s.g.in_channels, s.g.in_channels);
      for (int pixel = 0; pixel < s.fold; ++pixel) {
        const Index place = s.place(tap, pixel);
        for (int c = 0; place >= 0 && c < s.channels; ++c) {
          float* const row = to + place + c * s.kernel_cols;
          if constexpr (Transposed) {
            for (int f = 0; f < s.filters; ++f) row[f] = weights(f, c);
          } else {
            copy_run(&weights(c, 0), s.filters, row);
          }
        }
      }
    }
  }

  template <class Epilogue>
  static void convolve(const Team& team, View<const float> source, KernelView<float> w,
                       const Epilogue& epilogue) {
    convolve_segments(team, source, w, [&](Range rows, const float* results) {
      if (std::is_same_v<Epilogue, Store<float>> && epilogue.out.dense())
        return copy_run(results, rows.size() * s.filters, &epilogue.out(rows.begin, 0));
      apply_to_block(epilogue, rows, {0, s.filters}, {results, rows.size(), s.filters});
    });
  }

  static void kernel_gradient(const Team& team, View<const float> x, View<const float> dy, Deliver deliver) {
    const int parts = sum_widened_gradients(team, x, dy);
    team.run(1, [&](int /*only*/) {
      const View<float> totals{team.workspace(0) + results_offset + lanes, s.g.patch_size(),
                               round_up(s.filters, lanes)};
      sweep({0, totals.rows}, {0, totals.cols}, [&](auto at) TENON_INLINE {
        Vec total{0};
        for (int pixel = 0; pixel < s.fold; ++pixel) {
          const Index place = s.place(static_cast<int>(at.row / s.channels), pixel) +
                              at.row % s.channels * s.kernel_cols + at.col;
          for (int part = 0; part < parts; ++part) total = total + Vec::load(team.workspace(part) + place);
        }
        at.store(totals, total);
      });
      deliver({0, totals.rows}, {0, s.filters}, totals);
    });
  }

 private:
  struct Segment {
    Index positions;
    /// Of the result.
    Range rows;
    /// Of the source, for each row of the kernel. Null in the padding.
    std::array<const float*, window_lines> lines{};

    TENON_KERNEL Segment(Index number, View<const float> source, float* workspace) {
      const Pixel place = Pixel::of(number, s.height, per_line);
      const Index start = place.x * segment;
      const Index line = number / per_line * s.width;
      positions = std::min(segment, s.positions - start);
      rows = Range{line, line + s.width}.block(line + start * s.fold, positions * s.fold);

      const Index left = s.first + start * s.advance;
      const Range pixels{left, left + s.reach(round_up(positions, tile))};
      const bool in_place = source.stride == s.channels && left >= 0 && pixels.end <= s.source_width;
      for (int i = 0; i < window_lines; ++i) {
        const int y = s.source_line(place.y, i);
        if (y < 0) continue;
        const auto from = source.slice((place.sample * s.source_height + y) * s.source_width, s.source_width);
        lines[i] = in_place ? &from(left, 0)
                            : copy_line<s.channels>(from, pixels, workspace + lines_offset + i * line_floats);
      }
    }
  };

  /// Calls `work(workspace, segments)` for each part, and tells how many there were.
  static int share(const Team& team, View<const float> source, const auto& work) {
    const Index lines = source.rows / (Index{s.source_height} * s.source_width) * s.height;
    const Range segments{0, lines * per_line};
    const int parts =
        team.parts_for(lines * (s.cost() * s.channels * window_lines / 2 + 4 * s.width), segments.size());
    team.run(parts, [&](int part) { work(team.workspace(part), segments.share(part, parts)); });
    return parts;
  }

  static void convolve_segments(const Team& team, View<const float> source, KernelView<float> w,
                                FunctionRef<void(Range, const float*)> deliver) {
    share(team, source, [&](float* workspace, Range segments) {
      if (!w.prepared) widen(w, workspace);
      float* const results = workspace + results_offset;
      for (Index number = segments.begin; number < segments.end; ++number) {
        const Segment part{number, source, workspace};
        // The last panel goes first, because its spare lanes land on the next position.
        for (Index col = s.kernel_cols - panel; col >= 0; col -= panel) {
          for (Index position = 0; position < part.positions; position += tile)
            convolve_tile(part, position, (w.prepared ? w.data : workspace) + col, results + col);
        }
        deliver(part.rows, results);
      }
    });
  }

  static constexpr Index panel = Index{s.vectors} * lanes;
  static constexpr Index run_step = Index{s.spacing} * s.channels;

  [[gnu::noinline]] static void convolve_tile(const Segment& part, Index position, const float* kernel,
                                              float* results) {
    SlidingTile<tile, s.vectors, source_step> sums;
#pragma GCC unroll 1
    for (int n = 0; n < window_lines * s.runs; ++n, kernel += s.run * s.kernel_cols) {
      if (const float* const line = part.lines[n / s.runs])
        sums.add(line + position * source_step + n % s.runs * run_step, 1, kernel, s.kernel_cols, s.run);
    }
    sums.store({results + position * result_step, result_step, false});
  }

  /// Leaves each part's gradient of the widened kernel in its workspace.
  static int sum_widened_gradients(const Team& team, View<const float> x, View<const float> dy) {
    return share(team, x, [&](float* workspace, Range segments) {
      zero_run(kernel_floats, workspace);
      for (Index number = segments.begin; number < segments.end; ++number) {
        const Segment part{number, x, workspace};
        const float* const slopes =
            copy_line<s.filters>(dy.slice(part.rows.begin, part.rows.size()), {0, part.positions * s.fold},
                                 workspace + results_offset);
        for (int n = 0; n < window_lines * s.runs; ++n) {
          const float* const line = part.lines[n / s.runs];
          for (Index col = 0; line != nullptr && col < s.kernel_cols; col += panel)
            add_run_gradient(line + n % s.runs * run_step, slopes + col, part.positions,
                             workspace + n * s.run * s.kernel_cols + col);
        }
      }
    });
  }

  [[gnu::noinline]] static void add_run_gradient(const float* run, const float* slopes, Index positions,
                                                 float* totals) {
    const auto add = [&](Index first, auto sums) TENON_INLINE {
      sums.add(run + first, source_step, slopes, result_step, positions);
      sums.store({totals + first * s.kernel_cols, s.kernel_cols, true});
    };
    constexpr Index rows = s.tile_for(s.run);
    constexpr Index rest = s.run % rows;
#pragma GCC unroll 1
    for (Index first = 0; first < s.run - rest; first += rows) add(first, SlidingTile<rows, s.vectors, 1>{});
    if constexpr (rest > 0) add(s.run - rest, SlidingTile<rest, s.vectors, 1>{});
  }
};

/// Slides in the passes where that pays, and gathers patches in the others.
template <class G>
struct SlidingConvolution : DirectConvolution<G> {
  using Direct = DirectConvolution<G>;
  using Forward = Sliding<G, false>;
  using Backward = Sliding<G, true>;
  static constexpr const char* name = "sliding";

  static constexpr Index prepared_floats(Index /*capacity*/) { return Forward::kernel_floats; }
  static void prepare(const Team& /*team*/, Index /*capacity*/, View<const float> w, float* to) {
    Forward::widen(w, to);
  }

  static void forward(const Team& team, View<const float> x, KernelView<float> w, float* /*scratch*/,
                      const auto& epilogue) {
    Forward::convolve(team, x, w, epilogue);
  }

  static void backward_input(const Team& team, View<const float> dy, View<const float> w,
                             [[maybe_unused]] float* scratch, const auto& epilogue) {
    if constexpr (Backward::pays) {
      Backward::convolve(team, dy, w, epilogue);
    } else {
      Direct::backward_input(team, dy, w, scratch, epilogue);
    }
  }

  static void backward_weights(const Team& team, View<const float> x, View<const float> dy,
                               float* /*scratch*/, const auto& epilogue) {
    Forward::kernel_gradient(team, x, dy, delivery_to(epilogue));
  }
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
