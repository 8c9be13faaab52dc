#pragma once

#include <algorithm>

#include "tenon/backend/cpu/direct_convolution.hpp"
#include "tenon/backend/cpu/winograd/passes.hpp"

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// Lays Winograd's tiles over one geometry. With a `Doubling` of 2, x and dx have half the height and width
/// that the geometry states. A batch whose InputRange is wide takes the direct method.
template <class G, class Down, class Across, int Doubling = 1>
class WinogradConvolution {
  static constexpr Geometry g = G::value();
  static constexpr int in_height = g.height.in / Doubling;
  static constexpr int in_width = g.width.in / Doubling;

  using Forward = WinogradPasses<Down, Across>;
  using Backward = WinogradPasses<typename Down::Adjoint, typename Across::Adjoint>;

  static constexpr Tiling results(int height, int width, const winograd::Scheme& down,
                                  const winograd::Scheme& across) {
    return {height,
            width,
            static_cast<int>(ceil_div(height, down.outputs())),
            static_cast<int>(ceil_div(width, across.outputs())),
            down.outputs(),
            across.outputs()};
  }

  static constexpr Tiling y_tiles = results(g.height.out, g.width.out, Down::scheme, Across::scheme);
  static constexpr Tiling x_tiles{in_height,
                                  in_width,
                                  y_tiles.tiles_down,
                                  y_tiles.tiles_across,
                                  Down::scheme.step,
                                  Across::scheme.step,
                                  -g.height.pad_before,
                                  -g.width.pad_before};
  static constexpr Tiling dx_tiles =
      results(in_height, in_width, Down::Adjoint::scheme, Across::Adjoint::scheme);
  static constexpr Tiling dy_tiles{g.height.out,
                                   g.width.out,
                                   dx_tiles.tiles_down,
                                   dx_tiles.tiles_across,
                                   Down::Adjoint::scheme.step,
                                   Across::Adjoint::scheme.step,
                                   g.height.pad_before + 1 - g.height.kernel,
                                   g.width.pad_before + 1 - g.width.kernel};

  static constexpr WinogradWork forward_work(Index samples) {
    return {Forward::points, samples * y_tiles.tiles_down * y_tiles.tiles_across, g.in_channels,
            g.out_channels};
  }
  static constexpr WinogradWork backward_work(Index samples) {
    return {Backward::points, samples * dx_tiles.tiles_down * dx_tiles.tiles_across, g.out_channels,
            g.in_channels};
  }

 public:
  static constexpr const char* name = Doubling == 1 ? "Winograd" : "upsampling Winograd";

  static constexpr Index scratch(Index capacity, bool training) {
    const WinogradWork work = forward_work(capacity);
    if (!training) return work.forward_scratch();
    return std::max({work.forward_scratch(), backward_work(capacity).forward_scratch(),
                     work.zeros() + work.gradient_room()});
  }

  /// The transformed filters, and then the plain weights for the direct method.
  static constexpr Index prepared_floats(Index /*capacity*/) {
    return forward_work(1).filters() + g.patch_size() * g.out_channels;
  }
  static void prepare(const Team& team, Index /*capacity*/, View<const float> w, float* to) {
    Forward::transform_filters(team, w, false, {to, g.in_channels, g.out_channels, true});
    std::copy_n(w.data, g.patch_size() * g.out_channels, to + forward_work(1).filters());
  }

  static void forward(const Team& team, View<const float> x, KernelView<float> w, float* scratch,
                      const auto& epilogue) {
    const Index samples = x.rows / (Index{in_height} * in_width);
    if (team.inputs.wide()) {
      if (w.prepared) w.data += forward_work(1).filters();
      return multiply_patches(team, g, samples, AnyPatches{g, x, Doubling}, {w}, delivery_to(epilogue));
    }
    Forward::convolve(team, forward_work(samples), x_tiles, x, w, false, y_tiles, epilogue.out, scratch,
                      delivery_to(epilogue));
  }

  static void backward_input(const Team& team, View<const float> dy, View<const float> w, float* scratch,
                             const auto& epilogue) {
    // This is also a transposed convolution's forward pass. After a doubling it only ever carries gradients.
    if (Doubling == 1 && team.inputs.wide())
      return input_gradient_phase(team, g, 0, 0, dy, w, delivery_to(epilogue), {});
    Backward::convolve(team, backward_work(dy.rows / g.out_pixels()), dy_tiles, dy, w, true, dx_tiles,
                       epilogue.out, scratch, delivery_to(epilogue));
  }

  static void backward_weights(const Team& team, View<const float> x, View<const float> dy, float* scratch,
                               const auto& epilogue) {
    if (team.inputs.wide())
      return correlate_patches(team, g, AnyPatches{g, x, Doubling}, dy, delivery_to(epilogue));
    Forward::correlate(team, forward_work(dy.rows / g.out_pixels()), x_tiles, x, y_tiles, dy, scratch,
                       delivery_to(epilogue));
  }
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
