#pragma once

#include "tenon/backend/cpu/direct_convolution.hpp"

#include <algorithm>
#include <numeric>

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

[[gnu::noinline]] TENON_COMPILED void AnyPatches::operator()(Range rows, Range cols, View<float> out) const {
  gather_patches(g, image, rows, cols, out, doubling);
}

TENON_COMPILED void multiply_patches(const Team& team, const Geometry& g, Index samples, Gather patches,
                                     Factor<float> w, Deliver deliver, View<float> direct) {
  multiply(team, {.rows = samples * g.out_pixels(),
                  .cols = g.out_channels,
                  .depth = g.patch_size(),
                  .gather_a = patches,
                  .b = w,
                  .deliver = deliver,
                  .direct = direct});
}

TENON_COMPILED void correlate_patches(const Team& team, const Geometry& g, Gather patches,
                                      View<const float> dy, Deliver deliver, View<float> direct) {
  multiply(team, {.rows = g.patch_size(),
                  .cols = g.out_channels,
                  .depth = dy.rows,
                  .a = {{}, true},
                  .gather_a = patches,
                  .b = plain(dy),
                  .deliver = deliver,
                  .direct = direct});
}

/// Along one axis, the inputs `first`, `first + stride`... are reached by the same few taps. Their gradient
/// is a stride-1 convolution of dy with those taps, so no zero is ever multiplied.
struct Phase {
  Axis over_dy;
  int first_tap = 0;
  int tap_step = 1;

  constexpr Phase(const Axis& axis, int first)
      : tap_step{axis.stride / std::gcd(axis.stride, axis.dilation)} {
    // From the last tap backward, so that the sources ascend.
    first_tap = axis.kernel - 1;
    while (first_tap >= 0 && (first + axis.pad_before - first_tap * axis.dilation) % axis.stride != 0)
      --first_tap;
    over_dy = {.in = axis.out,
               .out = static_cast<int>(ceil_div(axis.in - first, axis.stride)),
               .kernel = first_tap < 0 ? 0 : first_tap / tap_step + 1,
               .dilation = tap_step * axis.dilation / axis.stride,
               .pad_before = (first_tap * axis.dilation - first - axis.pad_before) / axis.stride};
  }

  [[nodiscard]] constexpr int tap(Index n) const { return first_tap - static_cast<int>(n) * tap_step; }
};

TENON_COMPILED void input_gradient_phase(const Team& team, const Geometry& g, int first_y, int first_x,
                                         View<const float> dy, View<const float> w, Deliver deliver,
                                         View<float> direct) {
  const Phase down{g.height, first_y};
  const Phase across{g.width, first_x};
  Geometry phase{down.over_dy, across.over_dy, g.out_channels, g.in_channels};
  // Inputs that no tap reaches get one tap, of one channel, that lies wholly in the padding.
  const bool unreached = phase.taps() == 0;
  if (unreached) {
    phase.height.kernel = phase.width.kernel = phase.in_channels = 1;
    phase.height.pad_before = phase.height.out;
  }

  const auto gather = [&](Range rows, Range cols, View<float> out) {
    gather_patches(phase, dy, rows, cols, out);
  };
  const auto pack = [&](Range depth, Range cols, Panels panels) {
    for (Index k = depth.begin; k < depth.end;) {
      const Index n = k / g.out_channels;
      const Index tap =
          unreached ? 0
                    : down.tap(n / phase.width.kernel) * g.width.kernel + across.tap(n % phase.width.kernel);
      const Index count = std::min((n + 1) * g.out_channels, depth.end) - k;
      pack_columns(w.slice(tap * g.in_channels + cols.begin, cols.size()).columns(k % g.out_channels, count),
                   panels, k - depth.begin);
      k += count;
    }
  };
  const auto scatter = [&](Range rows, Range cols, View<const float> block) {
    for (Index i = 0; i < rows.size(); ++i) {
      const Pixel p = Pixel::of(rows.begin + i, phase.height.out, phase.width.out);
      const Index row = Pixel{p.sample, first_y + p.y * g.height.stride, first_x + p.x * g.width.stride}.row(
          g.height.in, g.width.in);
      deliver({row, row + 1}, cols, block.slice(i, 1));
    }
  };
  const bool strided = g.height.stride * g.width.stride > 1;
  multiply(team, {.rows = dy.rows / g.out_pixels() * phase.out_pixels(),
                  .cols = g.in_channels,
                  .depth = phase.patch_size(),
                  .gather_a = gather,
                  .b = {{}, true},

                  .pack_b = pack,
                  .deliver = strided ? Deliver{scatter} : deliver,
                  .direct = strided ? View<float>{} : direct});
}

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
