#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/geometry.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {
namespace detail {

/// Copies between a small image and its place within a large one, `run` pixels of a line at a time.
template <class T, class Small, class Large, int Top, int Left, bool Inwards>
struct CopyInset {
  View<const T> from;
  View<T> to;
  Index run;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    const Pixel p = Pixel::of(at.row * run, height_of<Small>, width_of<Small>);
    const At small = at.on_row(at.row * run);
    const At large = at.on_row(Pixel{p.sample, p.y + Top, p.x + Left}.row(height_of<Large>, width_of<Large>));
    (Inwards ? large : small).store(to, (Inwards ? small : large).load(from));
  }
};

/// Zeroes the rest of the large image. A row of the extent is a pixel of the border.
template <class T, class Small, class Large, int Top, int Left>
struct ZeroBorder {
  static constexpr Index cols = Large::channels;
  static constexpr Index pixels = Large::pixels - Small::pixels;
  View<T> to;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    constexpr Index before = Index{Top} * width_of<Large> + Left;
    constexpr Index gap = width_of<Large> - width_of<Small>;
    const Index n = at.row % pixels;
    // How many lines of the small image come before this pixel.
    Index lines = n < before ? 0 : height_of<Small>;
    if constexpr (gap > 0) lines = math::min(lines, (n - before + gap) / gap);
    at.on_row(at.row / pixels * Large::pixels + n + math::max(lines, 0) * width_of<Small>).store(to, T{0});
  }
};

/// Copies an image into a frame of another size, moved down and right. What it does not cover is zero.
template <int Down, int Right, class T, class From, class To>
void reframe(auto& engine, Tensor<const T, From> from, Tensor<T, To> to) {
  constexpr bool grows = To::size > From::size;
  using Small = std::conditional_t<grows, From, To>;
  const Index run = from.dense() && to.dense() ? width_of<Small> : 1;
  const Extent runs{to.count * Small::pixels / run, run * Small::channels};
  if constexpr (grows) {
    using Border = ZeroBorder<T, From, To, Down, Right>;
    engine.map(runs, CopyInset<T, From, To, Down, Right, true>{from, to, run});
    engine.map({to.count * Border::pixels, Border::cols}, Border{to});
  } else {
    engine.map(runs, CopyInset<T, To, From, -Down, -Right, false>{from, to, run});
  }
}

/// Adds rows and columns around an image, or with negative numbers takes them away.
template <int Top, int Bottom, int Left, int Right>
struct Frame {
  template <class In>
  static constexpr auto output(In /*input*/) {
    if constexpr (In::rank != 3) {
      return because::InputNeedsRank<3>{};
    } else {
      using Out = Shape<height_of<In> + Top + Bottom, width_of<In> + Left + Right, In::channels>;
      return std::conditional_t<(height_of<Out> > 0 && width_of<Out> > 0), Out,
                                because::NothingWouldBeLeft>{};
    }
  }

  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.input = false, .output = false}; }

  template <class T, class In, class Out>
  void forward(auto pass, Tensor<const T, In> x, Tensor<T, Out> y) const {
    reframe<Top, Left>(pass.engine, x, y);
  }

  template <class T, class In, class Out>
  void backward(auto pass, auto /*x*/, auto /*y*/, Tensor<T, Out> dy, Tensor<T, In> dx) const {
    reframe<-Top, -Left>(pass.engine, dy.as_const(), dx);
  }
};

template <int Sign, int... Margins>
constexpr auto frame_for() {
  static_assert(sizeof...(Margins) == 1 || sizeof...(Margins) == 2 || sizeof...(Margins) == 4,
                "Give one margin for all sides; or height and width; or top, bottom, left and right.");
  static_assert(((Margins >= 0) && ...), "A margin must not be negative.");
  constexpr std::array margins{Sign * Margins...};
  constexpr auto n = sizeof...(Margins);
  return Frame<margins[0], margins[n / 4], margins[n / 2], margins[n - 1]>{};
}

}  // namespace detail

/// Surrounds an image with zeros: `<all>`, `<height, width>` or `<top, bottom, left, right>`.
template <int... Margins>
struct ZeroPadding2D : decltype(detail::frame_for<1, Margins...>()) {
  static constexpr std::string_view name = "zero_padding2d";
};

/// Cuts margins off an image, given as for ZeroPadding2D.
template <int... Margins>
struct Cropping2D : decltype(detail::frame_for<-1, Margins...>()) {
  static constexpr std::string_view name = "cropping2d";
};

}  // namespace tenon
