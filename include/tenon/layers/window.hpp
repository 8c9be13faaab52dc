#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "tenon/core/geometry.hpp"
#include "tenon/core/options.hpp"
#include "tenon/core/shape.hpp"
#include "tenon/graph/diagnostics.hpp"

// The options of layers that slide a window, and the geometry that follows from them.

namespace tenon {
namespace detail {

template <class Tag, int Height, int Width>
struct PerAxis {
  static_assert(Height > 0 && Width > 0, "Kernel, Stride and Dilation take positive numbers.");
  using Setting = Tag;
  static constexpr int height = Height;
  static constexpr int width = Width;
};

struct KernelSetting;
struct StrideSetting;
struct DilationSetting;
struct PaddingSetting;

/// No assertion can catch a number that stands where a type belongs. But the compiler's error quotes the
/// template's constraint, so that holds an example.
constexpr bool write_as(const char* /*example*/) { return true; }

}  // namespace detail

/// Options: one number for both axes (or for the only one), or the height and then the width.
template <int Height, int Width = Height>
struct Kernel : detail::PerAxis<detail::KernelSetting, Height, Width> {};
template <int Height, int Width = Height>
struct Stride : detail::PerAxis<detail::StrideSetting, Height, Width> {};
template <int Height, int Width = Height>
struct Dilation : detail::PerAxis<detail::DilationSetting, Height, Width> {};

/// Option, and the default: no padding.
struct Valid {
  using Setting = detail::PaddingSetting;
  static constexpr int outputs(int in, int span, int stride) {
    return in < span ? 0 : (in - span) / stride + 1;
  }
  static constexpr int before(int /*in*/, int /*span*/, int /*stride*/) { return 0; }
};

/// Option: pad so that there are ceil(in / stride) outputs. The odd extra goes after.
struct Same {
  using Setting = detail::PaddingSetting;
  static constexpr int outputs(int in, int /*span*/, int stride) { return (in + stride - 1) / stride; }
  static constexpr int before(int in, int span, int stride) {
    return std::max((outputs(in, span, stride) - 1) * stride + span - in, 0) / 2;
  }
};

/// Option, for Conv1D: pad only in front, so that no output sees a later input.
struct Causal : Same {
  static constexpr int before(int /*in*/, int span, int /*stride*/) { return span - 1; }
};

namespace detail {

template <int In, int Taps, int Step, int Spacing, class Padding, int Span = (Taps - 1) * Spacing + 1>
using SlideAxis =
    StaticAxis<In, Padding::outputs(In, Span, Step), Taps, Step, Spacing, Padding::before(In, Span, Step)>;

/// A window over `Rank` spatial axes: (height, width, channels), or (length, channels).
template <int Rank, class Size, class Step, class Spacing, class Padding>
struct Window {
  static_assert(Rank == 2 || (Size::height == Size::width && Step::height == Step::width &&
                              Spacing::height == Spacing::width),
                "The options of a 1-D layer take one number each.");
  static_assert(Rank == 1 || !std::is_same_v<Padding, Causal>, "Causal padding is for Conv1D.");

  template <class In>
  using Height =
      std::conditional_t<Rank == 1, StaticAxis<1, 1, 1, 1, 1, 0>,
                         SlideAxis<In::extents[0], Size::height, Step::height, Spacing::height, Padding>>;
  template <class In>
  using Width = SlideAxis<In::extents[Rank - 1], Size::width, Step::width, Spacing::width, Padding>;
  template <class In, int Channels = In::channels>
  using Over = StaticGeometry<Height<In>, Width<In>, In::channels, Channels>;

  template <int H, int W, int... Channels>
  using Spatial = std::conditional_t<Rank == 1, Shape<W, Channels...>, Shape<H, W, Channels...>>;

  template <class In, int Channels>
  static constexpr auto output() {
    if constexpr (In::rank != Rank + 1) {
      return because::InputNeedsRank<Rank + 1>{};
    } else if constexpr (constexpr Geometry g = Over<In>::value(); g.out_pixels() == 0) {
      return because::WindowIsLargerThanInput<Spatial<g.height.span(), g.width.span()>>{};
    } else {
      return Spatial<g.height.out, g.width.out, Channels>{};
    }
  }
};

/// The window that a convolution's options describe.
template <int Rank, class Size, class... Options>
using WindowWith = Window<Rank, Size, Option<Stride<1>, Options...>, Option<Dilation<1>, Options...>,
                          Option<Valid, Options...>>;

template <int Rank, class Size>
constexpr std::array<int, 4> kernel_extents(int inputs, int outputs) {
  if (Rank == 1) return {Size::width, inputs, outputs, 0};
  return {Size::height, Size::width, inputs, outputs};
}

}  // namespace detail
}  // namespace tenon
