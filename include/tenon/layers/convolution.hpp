#pragma once

#include <string_view>
#include <type_traits>

#include "tenon/graph/layer.hpp"
#include "tenon/layers/affine.hpp"
#include "tenon/layers/window.hpp"

namespace tenon {
namespace kind {

struct Conv1D {
  static constexpr std::string_view name = "conv1d";
  static constexpr int rank = 1;
};
struct Conv2D {
  static constexpr std::string_view name = "conv2d";
  static constexpr int rank = 2;
};

}  // namespace kind

namespace detail {

template <int Rank, int Filters, class Size, class... Options>
struct ConvolutionWindow : WindowWith<Rank, Size, Options...> {
  static_assert(Filters > 0, "A convolution needs at least one filter.");
  static_assert(Accepts<Kernel<1>>::only<Size>, "The number of filters must be followed by a Kernel.");
  static_assert(Accepts<Stride<1>, Dilation<1>, Valid, NoBias>::only<Options...>,
                "A convolution's options are Stride, Dilation, a padding and NoBias, each at most once.");
  static constexpr bool valid = true;
};

}  // namespace detail

/// Use it as Conv1D or Conv2D.
template <class Kind, int Filters, class Size, class... Options>
struct Convolution {
  static constexpr std::string_view name = Kind::name;
  static constexpr bool biased = !detail::has_option<NoBias, Options...>;

  using Window = detail::ConvolutionWindow<Kind::rank, Filters, Size, Options...>;
  static_assert(Window::valid);
  template <class In>
  using GeometryOf = typename Window::template Over<In, Filters>;
  static constexpr LayerTraits traits{.pixelwise = Window::template Over<Shape<1, 1, 1>>::value().pointwise(),
                                      .affine = true,
                                      .takes_activation = true};

  Initializer kernel_initializer = init::glorot_uniform;
  Initializer bias_initializer = init::zeros;
  Penalty kernel_penalty{};
  Penalty bias_penalty{};

  void validate() const { detail::check_bias_is_there(*this); }

  template <class In>
  static constexpr auto output(In /*input*/) {
    return Window::template output<In, Filters>();
  }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    return detail::affine_parameters(*this, detail::kernel_extents<Kind::rank, Size>(In::channels, Filters),
                                     Filters);
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    return needs_for<M, GeometryOf<In>>();
  }

  template <class In>
  static constexpr void prepare(std::type_identity<Convolution> /*self*/, In /*input*/, auto keep) {
    keep.kernel(0, GeometryOf<In>{});
  }

  template <class X, class Function = Identity>
  void forward(auto pass, X x, auto y, Function function = {}) const {
    forward_as(GeometryOf<ShapeOf<X>>{}, pass, x.view(), y.view(), function);
  }

  template <class X>
  void backward(auto pass, X x, auto /*y*/, auto dy, auto dx) const {
    backward_as(GeometryOf<ShapeOf<X>>{}, pass, x.view(), dy.view(), dx.view());
  }

  // The same for a given geometry, which fusion may have changed.

  template <class M, class G>
  static constexpr Needs needs_for() {
    const bool backward = M::learns || M::input_gradient;
    return {.input = M::learns,
            .output = false,
            .scratch = G::value().pointwise() ? 0 : M::Backend::conv_scratch(G{}, M::capacity, backward)};
  }

  template <class G, class T>
  static void forward_as(G geometry, const auto& pass, View<const T> x, View<T> y, auto function) {
    const auto epilogue = detail::affine_epilogue<biased>(pass, y, function);
    if constexpr (G::value().pointwise()) {
      pass.engine.gemm(plain(x), plain(pass.kernel(0)), epilogue);
    } else {
      pass.engine.conv_forward(geometry, x, pass.kernel(0), pass.scratch.rest(), epilogue);
    }
  }

  template <class G, class P, class T>
  static void backward_as(G geometry, const P& pass, View<const T> x, View<T> dy, View<T> dx) {
    if constexpr (G::value().pointwise()) {
      detail::matrix_product_backward(pass, x, dy, dx);
    } else {
      if constexpr (P::input_gradient)
        pass.engine.conv_backward_input(geometry, dy, pass.weight(0), pass.scratch.rest(), Store<T>{dx});
      if constexpr (P::learns)
        pass.engine.conv_backward_weights(geometry, x, dy, pass.scratch.rest(), pass.gradient(0));
    }
    detail::bias_backward<biased>(pass, dy);
  }
};

/// (height, width, in) -> (height', width', Filters). Options: Stride, Dilation, Valid or Same, NoBias.
template <int Filters, class Size, class... Options>  // As in Conv2D<8, Kernel<3>>.
  requires(detail::write_as("Conv2D<8, Kernel<3>>"))
using Conv2D = Convolution<kind::Conv2D, Filters, Size, Options...>;

/// (length, in) -> (length', Filters). Options: Stride, Dilation, Valid or Same or Causal, NoBias.
template <int Filters, class Size, class... Options>  // As in Conv1D<8, Kernel<3>>.
  requires(detail::write_as("Conv1D<8, Kernel<3>>"))
using Conv1D = Convolution<kind::Conv1D, Filters, Size, Options...>;

}  // namespace tenon
