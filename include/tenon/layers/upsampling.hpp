#pragma once

#include <string_view>
#include <type_traits>

#include "tenon/layers/convolution.hpp"
#include "tenon/layers/pooling.hpp"

namespace tenon {

/// Option of UpSampling2D, and the default: each pixel is repeated.
struct Nearest {
  using Setting = Nearest;
  /// How many inputs an output is made from, along one axis.
  static constexpr int sources = 1;

  template <class T>
  TENON_KERNEL static T weight(int /*out*/, int /*in*/, int /*factor*/, int /*size*/) {
    return 1;
  }
};

/// Option of UpSampling2D: linear interpolation between pixel centres.
struct Bilinear {
  using Setting = Nearest;
  static constexpr int sources = 2;

  /// The share of input `in` in output `out`, along an axis of `size` inputs.
  template <class T>
  TENON_KERNEL static T weight(int out, int in, int factor, int size) {
    // In units of half an output pixel, with the edges held.
    const int unit = 2 * factor;
    const int centre = math::min(math::max(2 * out + 1 - factor, 0), (size - 1) * unit);
    const int distance = math::max(centre - in * unit, in * unit - centre);
    return static_cast<T>(math::max(unit - distance, 0)) * (T{1} / static_cast<T>(unit));
  }
};

namespace detail {

/// Runs over the small image, and writes the block of outputs that each pixel becomes. The weights are the
/// same in every block: beyond an edge, the edge itself stands in.
template <class T, class Small, class Large, class Method>
struct Enlarge {
  static constexpr Index cols = Small::channels;
  static constexpr int down = height_of<Large> / height_of<Small>;
  static constexpr int across = width_of<Large> / width_of<Small>;
  View<const T> x;
  View<T> y;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    const Pixel p = Pixel::of(at.row, height_of<Small>, width_of<Small>);
    TENON_UNROLL
    for (int i = 0; i < down; ++i) {
      TENON_UNROLL
      for (int j = 0; j < across; ++j) {
        const auto value = blend<height_of<Small>, down>(p.y, i, [&](int row) {
          return blend<width_of<Small>, across>(p.x, j, [&](int col) {
            return at.on_row(Pixel{p.sample, row, col}.row(height_of<Small>, width_of<Small>)).load(x);
          });
        });
        const Pixel out{p.sample, p.y * down + i, p.x * across + j};
        at.on_row(out.row(height_of<Large>, width_of<Large>)).store(y, value);
      }
    }
  }

 private:
  /// Along one axis, the `n`-th output of the input at `position`.
  template <int Inputs, int Factor, class Source>
  TENON_KERNEL static auto blend(int position, [[maybe_unused]] int n, Source source) {
    if constexpr (Method::sources == 1) {
      return source(position);
    } else {
      const T own = Method::template weight<T>(Factor + n, 1, Factor, 3);
      const int nearer = 2 * n < Factor ? math::max(position - 1, 0) : math::min(position + 1, Inputs - 1);
      return source(position) * own + source(nearer) * (1 - own);
    }
  }
};

/// The transpose of Enlarge: each pixel of the small image collects from the outputs that it reaches.
template <class T, class Small, class Large, class Method>
struct EnlargeBackward {
  static constexpr Index cols = Small::channels;
  View<const T> dy;
  View<T> dx;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    const Pixel p = Pixel::of(at.row, height_of<Small>, width_of<Small>);
    ValueOf<At> total(0);
    each_output<height_of<Small>, height_of<Large>>(p.y, [&](int y, T down) {
      each_output<width_of<Small>, width_of<Large>>(p.x, [&](int x, T across) {
        total = total + at.on_row(Pixel{p.sample, y, x}.row(height_of<Large>, width_of<Large>)).load(dy) *
                            (down * across);
      });
    });
    at.store(dx, total);
  }

 private:
  template <int Inputs, int Outputs, class Visitor>
  TENON_KERNEL static void each_output(int position, Visitor visit) {
    constexpr int factor = Outputs / Inputs;
    // An input reaches this many outputs before its own.
    constexpr int lead = (Method::sources - 1) * factor / 2;
    TENON_UNROLL
    for (int n = 0; n < Method::sources * factor; ++n) {
      const int output = position * factor - lead + n;
      if (Method::sources > 1 && (output < 0 || output >= Outputs)) continue;
      visit(output, Method::template weight<T>(output, position, factor, Inputs));
    }
  }
};

}  // namespace detail

/// (h, w, c) -> (h * Factor, w * Factor, c). Options: Width for another factor across; Nearest or Bilinear.
template <int Factor, class... Options>
struct UpSampling2D {
  static_assert(detail::Accepts<Width<1>, Nearest>::only<Options...>,
                "The options of UpSampling2D are Width, and Nearest or Bilinear.");

  static constexpr std::string_view name = "up_sampling2d";
  static constexpr int across = detail::Option<Width<Factor>, Options...>::value;
  using Method = detail::Option<Nearest, Options...>;
  static_assert(Factor > 0 && across > 0, "UpSampling2D takes positive factors.");
  static constexpr bool doubles = Factor == 2 && across == 2 && std::is_same_v<Method, Nearest>;

  template <class In>
  static constexpr auto output(In /*input*/) {
    if constexpr (In::rank != 3) {
      return because::InputNeedsRank<3>{};
    } else {
      return Shape<height_of<In> * Factor, width_of<In> * across, In::channels>{};
    }
  }

  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.input = false, .output = false}; }

  template <class T, class In, class Out>
  void forward(auto pass, Tensor<const T, In> x, Tensor<T, Out> y) const {
    pass.engine.map(x.extent(), detail::Enlarge<T, In, Out, Method>{x, y});
  }

  template <class T, class In, class Out>
  void backward(auto pass, auto /*x*/, auto /*y*/, Tensor<T, Out> dy, Tensor<T, In> dx) const {
    pass.engine.map(dx.extent(), detail::EnlargeBackward<T, In, Out, Method>{dy.view(), dx});
  }
};

namespace detail {

/// A doubling and the convolution after it. Where the backend can, it reads the small image directly.
/// Elsewhere the large image exists only while a pass needs it.
template <class Conv>
struct Upsampled {
  static constexpr std::string_view name = Conv::name;
  static constexpr LayerTraits traits{.affine = true, .takes_activation = true};
  using Up = UpSampling2D<2>;
  Conv conv{};

  template <class In>
  using Large = OutputOf<Up, In>;
  template <class In>
  using G = typename Conv::template GeometryOf<Large<In>>;
  template <class M, class In>
  static constexpr bool folded = requires { requires M::Backend::folds_doubling(G<In>{}); };

  template <class In>
  static constexpr auto output(In /*input*/) {
    return Conv::output(Large<In>{});
  }
  template <class In>
  constexpr void children(In /*input*/, auto visit) const {
    visit(UpSampling2D<2>{}, In{});
    visit(conv, Large<In>{});
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    if constexpr (folded<M, In>) {
      return Conv::template needs_for<M, DoubledInput<G<In>>>();
    } else {
      Needs all = needs_of<Conv, M, Large<In>>;
      all.scratch += (M::input_gradient ? 2 : 1) * padded(M::capacity * Large<In>::size);
      return all;
    }
  }

  template <class In, class Keep>
  static constexpr void prepare(std::type_identity<Upsampled> /*self*/, In /*input*/, Keep keep) {
    keep.kernel(0, std::conditional_t<folded<Keep, In>, DoubledInput<G<In>>, G<In>>{});
  }

  template <class P, class T, class In, class Function = Identity>
  void forward(P pass, Tensor<const T, In> x, auto y, Function function = {}) const {
    if constexpr (folded<P, In>) {
      conv.forward_as(DoubledInput<G<In>>{}, pass, x.view(), y.view(), function);
    } else {
      const auto large = enlarge(pass, x);
      conv.forward(pass, large, y, function);
    }
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, [[maybe_unused]] auto y, auto dy, auto dx) const {
    if constexpr (folded<P, In>) {
      conv.backward_as(DoubledInput<G<In>>{}, pass, x.view(), dy.view(), dx.view());
    } else {
      const auto large = enlarge(pass, x);
      const auto d_large = pass.scratch.tensor(Large<In>{}, P::input_gradient ? x.count : 0);
      conv.backward(pass, large, y, dy, d_large);
      if constexpr (P::input_gradient) Up{}.backward(pass, x, large, d_large, dx);
    }
  }

 private:
  template <class T, class In>
  static auto enlarge(auto& pass, Tensor<const T, In> x) {
    const auto large = pass.scratch.tensor(Large<In>{}, x.count);
    Up{}.forward(pass, x, large);
    return large.as_const();
  }
};

}  // namespace detail

/// Fusion rule: a doubling moves into the convolution after it.
template <Layer Up, int Filters, class Size, class... Options>
  requires Up::doubles
constexpr auto fuse(const Up& /*doubling*/, const Conv2D<Filters, Size, Options...>& conv) {
  return boost::hana::make_basic_tuple(detail::Upsampled<Conv2D<Filters, Size, Options...>>{conv});
}

}  // namespace tenon
