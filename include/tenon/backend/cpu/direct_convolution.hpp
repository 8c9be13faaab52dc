#pragma once

#include <algorithm>

#include "tenon/backend/cpu/gemm.hpp"
#include "tenon/core/geometry.hpp"

// Convolution as a matrix product whose left operand, the patches, is gathered a few rows at a time.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// Copies the columns `cols` of some output pixels' patches. `source(position, tap)` on either axis may be
/// negative or past the end, and gives zeros there. Each pixel of the image stands for `doubling` of the
/// geometry's, each way.
TENON_KERNEL void gather_patches(const Geometry& g, View<const float> image, Range rows, Range cols,
                                 View<float> out, int doubling = 1) {
  const Index channels = g.in_channels;
  const Index line = g.width.kernel * channels;
  const bool lines_are_runs = doubling == 1 && g.width.dilation == 1 && image.stride == channels;
  Pixel pixel = Pixel::of(rows.begin, g.height.out, g.width.out);
  for (Index row = 0; row < out.rows; ++row) {
    const int left = g.width.source(pixel.x, 0);
    const bool one_run = lines_are_runs && left >= 0 && left + g.width.kernel <= g.width.in;
    for (Index col = cols.begin; col < cols.end;) {
      const Index within = col % line;
      const Pixel tap{pixel.sample, g.height.source(pixel.y, static_cast<int>(col / line)),
                      left + static_cast<int>(within / channels) * g.width.dilation};
      const Index count = std::min(one_run ? line - within : channels - within % channels, cols.end - col);
      if (g.height.inside(tap.y) && g.width.inside(tap.x)) {
        const Pixel stored{tap.sample, tap.y / doubling, tap.x / doubling};
        copy_run(&image(stored.row(g.height.in / doubling, g.width.in / doubling), within % channels), count,
                 &out(row, col - cols.begin));
      } else {
        zero_run(count, &out(row, col - cols.begin));
      }
      col += count;
    }
    if (++pixel.x < g.width.out) continue;
    pixel.x = 0;
    if (++pixel.y == g.height.out) pixel = {pixel.sample + 1, 0, 0};
  }
}

/// Specialised on the geometry, which turns the divisions above into multiplications.
template <class G>
struct PatchesOf {
  View<const float> image;

  void operator()(Range rows, Range cols, View<float> out) const {
    gather_patches(G::value(), image, rows, cols, out);
  }
};

/// The same for any geometry, so that one copy serves all the layers that seldom need it.
struct AnyPatches {
  Geometry g;
  View<const float> image;
  int doubling;

  void operator()(Range rows, Range cols, View<float> out) const;
};

using Gather = FunctionRef<void(Range, Range, View<float>)>;

void multiply_patches(const Team& team, const Geometry& g, Index samples, Gather patches, Factor<float> w,
                      Deliver deliver, View<float> direct = {});
void correlate_patches(const Team& team, const Geometry& g, Gather patches, View<const float> dy,
                       Deliver deliver, View<float> direct = {});

/// The gradient of the inputs `first_y + n * stride`, `first_x + m * stride`.
void input_gradient_phase(const Team& team, const Geometry& g, int first_y, int first_x, View<const float> dy,
                          View<const float> w, Deliver deliver, View<float> direct);

/// The three passes for any geometry.
template <class G>
struct DirectConvolution {
  static constexpr const char* name = "direct";
  static constexpr Geometry g = G::value();

  static constexpr Index scratch(Index /*capacity*/, bool /*training*/) { return 0; }

  static constexpr Index prepared_floats(Index /*capacity*/) {
    return PreparedPanels{g.patch_size(), g.out_channels}.floats();
  }
  static void prepare(const Team& /*team*/, Index /*capacity*/, View<const float> w, float* to) {
    prepare_panels({{w.data, g.patch_size(), g.out_channels}}, to);
  }

  static void forward(const Team& team, View<const float> x, KernelView<float> w, float* /*scratch*/,
                      const auto& epilogue) {
    multiply_patches(team, g, x.rows / g.in_pixels(), PatchesOf<G>{x}, plain(w), delivery_to(epilogue),
                     direct_output(epilogue));
  }

  static void backward_input(const Team& team, View<const float> dy, View<const float> w, float* /*scratch*/,
                             const auto& epilogue) {
    for (int y = 0; y < std::min(g.height.stride, g.height.in); ++y) {
      for (int x = 0; x < std::min(g.width.stride, g.width.in); ++x) {
        input_gradient_phase(team, g, y, x, dy, w, delivery_to(epilogue), direct_output(epilogue));
      }
    }
  }

  static void backward_weights(const Team& team, View<const float> x, View<const float> dy,
                               float* /*scratch*/, const auto& epilogue) {
    correlate_patches(team, g, PatchesOf<G>{x}, dy, delivery_to(epilogue), direct_output(epilogue));
  }
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE

#if !defined(TENON_PRECOMPILED)
#include "tenon/backend/cpu/direct_convolution.ipp"
#endif
