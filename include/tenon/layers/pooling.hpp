#pragma once

#include <string_view>

#include "tenon/graph/layer.hpp"
#include "tenon/layers/activation.hpp"
#include "tenon/layers/pooling_kernels.hpp"
#include "tenon/layers/window.hpp"

namespace tenon {

/// Option, for a pool that is not square: `MaxPool2D<1, Width<2>>`.
template <int Columns>
struct Width {
  using Setting = Width<1>;
  static constexpr int value = Columns;
};

namespace detail {

template <int Rank, int Size, class... Options>
struct Pool {
  static_assert(Accepts<Width<1>, Stride<1>, Valid>::only<Options...> && !has_option<Causal, Options...>,
                "A pool's options are Width, Stride, and Valid or Same, each at most once.");

  static constexpr int width = Option<Width<Size>, Options...>::value;
  using Window = detail::Window<Rank, Kernel<Size, width>, Option<Stride<Size, width>, Options...>,
                                Dilation<1>, Option<Valid, Options...>>;

  template <class In>
  static constexpr auto output(In /*input*/) {
    return Window::template output<In, In::channels>();
  }
};

template <int Rank, int Size, class... Options>
struct MaxPool : Pool<Rank, Size, Options...> {
  static constexpr LayerTraits traits{.takes_maxima = true};
  template <class In>
  using G = typename Pool<Rank, Size, Options...>::Window::template Over<In>;

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    const Index winners = M::capacity * G<In>::value().out_pixels() * In::channels;
    return {.input = false, .output = false, .saved = M::input_gradient ? winners : 0};
  }

  template <class P, class T, class In>
  void forward(P pass, Tensor<const T, In> x, View<T> y) const {
    const View<T> winners = P::input_gradient ? pass.saved.matrix(y.rows, y.cols) : View<T>{};
    pass.engine.map(y.extent(), MaxPoolForward<T, G<In>, P::input_gradient>{x, y, winners});
  }

  template <class T, class In>
  void backward(auto pass, auto /*x*/, auto /*y*/, View<T> dy, Tensor<T, In> dx) const {
    const MaxPoolShare<T> share{dy, pass.saved.matrix(dy.rows, dy.cols)};
    spread_gradient<G<In>>(pass.engine, share, dy.extent(), dx.view());
  }
};

template <int Rank, int Size, class... Options>
struct AveragePool : Pool<Rank, Size, Options...> {
  template <class In>
  using G = typename Pool<Rank, Size, Options...>::Window::template Over<In>;

  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.input = false, .output = false}; }

  template <class T, class In>
  void forward(auto pass, Tensor<const T, In> x, View<T> y) const {
    pass.engine.map(y.extent(), AveragePoolForward<T, G<In>>{x, y});
  }

  template <class T, class In>
  void backward(auto pass, auto /*x*/, auto /*y*/, View<T> dy, Tensor<T, In> dx) const {
    // Windows at the edge have weights of their own, which are worked out once rather than for every tap.
    constexpr bool uneven = G<In>::value().height.padded() || G<In>::value().width.padded();
    if constexpr (uneven) pass.engine.map(dy.extent(), DivideByTaps<T, G<In>>{dy});
    const AveragePoolShare<T> share{dy, uneven ? 1 : T{1} / G<In>::value().taps()};
    spread_gradient<G<In>>(pass.engine, share, dy.extent(), dx.view());
  }
};

}  // namespace detail

/// The largest value in each window. Options: Width, Stride (by default the window's size), Valid or Same.
template <int Size, class... Options>
struct MaxPool2D : detail::MaxPool<2, Size, Options...> {
  static constexpr std::string_view name = "max_pooling2d";
};
template <int Size, class... Options>
struct MaxPool1D : detail::MaxPool<1, Size, Options...> {
  static constexpr std::string_view name = "max_pooling1d";
};

/// The mean of each window, not counting padding. Options as for MaxPool2D.
template <int Size, class... Options>
struct AveragePool2D : detail::AveragePool<2, Size, Options...> {
  static constexpr std::string_view name = "average_pooling2d";
};
template <int Size, class... Options>
struct AveragePool1D : detail::AveragePool<1, Size, Options...> {
  static constexpr std::string_view name = "average_pooling1d";
};

/// Fusion rule: a function that never decreases commutes with a maximum, and costs less after the pool.
template <Layer L, class Function, Layer Pool>
  requires(traits_of<Function>.monotonic && traits_of<Pool>.takes_maxima && traits_of<L>.affine)
constexpr auto fuse(const detail::Activated<L, Function>& activated, const Pool& pool) {
  return boost::hana::make_basic_tuple(activated.layer, pool, activated.function);
}

}  // namespace tenon
