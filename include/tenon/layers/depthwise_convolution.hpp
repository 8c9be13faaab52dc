#pragma once

#include <array>
#include <string_view>

#include "tenon/graph/pass.hpp"
#include "tenon/layers/convolution.hpp"
#include "tenon/layers/depthwise_kernels.hpp"

namespace tenon {

/// Option of a depthwise or separable convolution: this many filters for each input channel.
template <int Filters>
struct DepthMultiplier {
  static_assert(Filters > 0, "DepthMultiplier takes a positive number.");
  using Setting = DepthMultiplier<1>;
  static constexpr int value = Filters;
};

/// Use it as DepthwiseConv1D or DepthwiseConv2D.
template <int Rank, class Size, class... Options>
struct DepthwiseConvolution {
  static_assert(detail::Accepts<Kernel<1>>::only<Size>, "A depthwise convolution needs a Kernel.");
  static_assert(
      detail::Accepts<Stride<1>, Dilation<1>, Valid, DepthMultiplier<1>, NoBias>::only<Options...>,
      "The options here are Stride, Dilation, a padding, DepthMultiplier and NoBias, each at most once.");

  static constexpr std::string_view name = Rank == 1 ? "depthwise_conv1d" : "depthwise_conv2d";
  static constexpr LayerTraits traits{.affine = true, .takes_activation = true};
  static constexpr bool biased = !detail::has_option<NoBias, Options...>;
  static constexpr int multiplier = detail::Option<DepthMultiplier<1>, Options...>::value;

  using Window = detail::WindowWith<Rank, Size, Options...>;
  /// The input with each channel repeated, which leaves one filter for each channel.
  template <class In>
  using Wide = WithChannels<In, In::channels * multiplier>;
  template <class In>
  using G = typename Window::template Over<Wide<In>>;

  Initializer kernel_initializer = init::glorot_uniform;
  Initializer bias_initializer = init::zeros;
  Penalty kernel_penalty{};
  Penalty bias_penalty{};

  void validate() const { detail::check_bias_is_there(*this); }

  template <class In>
  static constexpr auto output(In /*input*/) {
    return Window::template output<In, In::channels * multiplier>();
  }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    auto all = detail::affine_parameters(*this, detail::kernel_extents<Rank, Size>(In::channels, multiplier),
                                         In::channels * multiplier);
    all[0].column_axes = 2;
    return all;
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    const Index wide = multiplier > 1 ? padded(M::capacity * Wide<In>::size) : 0;
    return {.input = M::learns, .output = false, .scratch = wide};
  }

  template <class T, class In, class Function = Identity>
  void forward(auto pass, Tensor<const T, In> x, auto y, Function function = {}) const {
    filter<false, In>(pass, widened(pass, x), x.count,
                      detail::affine_epilogue<biased>(pass, y.view(), function));
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    if constexpr (P::input_gradient) {
      const Tensor<T, Wide<In>> d_wide{multiplier > 1 ? pass.scratch.begin() : dx.data, dx.count};
      filter<true, In>(pass, View<const T>(dy.view()), dx.count, Store<T>{d_wide});
      if constexpr (multiplier > 1) {
        pass.engine.for_each_index(dx.rows * dx.cols,
                                   detail::AddRepeatedChannels<T, multiplier>{d_wide.data, dx.data});
      }
    }
    if constexpr (P::learns) {
      detail::depthwise_kernel_gradient<G<In>>(pass.engine, widened(pass, x), View<const T>(dy.view()),
                                               pass.gradient(0));
    }
    detail::bias_backward<biased>(pass, dy.view());
  }

 private:
  template <bool Transposed, class In, class T, class Epilogue>
  static void filter(const auto& pass, View<const T> source, Index samples, const Epilogue& epilogue) {
    pass.engine.map(
        detail::Strip<G<In>, Transposed>::extent(samples),
        detail::DepthwiseProduct<T, G<In>, Transposed, Epilogue>{source, pass.weight(0), epilogue});
  }

  template <class T, class In>
  static View<const T> widened([[maybe_unused]] auto pass, Tensor<const T, In> x) {
    if constexpr (multiplier > 1) {
      const Tensor<T, Wide<In>> wide = pass.scratch.tensor(Wide<In>{}, x.count);
      pass.engine.for_each_index(wide.rows * wide.cols,
                                 detail::RepeatChannels<T, multiplier>{x.data, wide.data});
      return wide.view();
    } else {
      return x;
    }
  }
};

/// Filters each channel on its own. Options: Stride, Dilation, Valid or Same, DepthMultiplier, NoBias.
template <class Size, class... Options>  // As in DepthwiseConv2D<Kernel<3>>.
  requires(detail::write_as("DepthwiseConv2D<Kernel<3>>"))
using DepthwiseConv2D = DepthwiseConvolution<2, Size, Options...>;
template <class Size, class... Options>  // As in DepthwiseConv1D<Kernel<3>>.
  requires(detail::write_as("DepthwiseConv1D<Kernel<3>>"))
using DepthwiseConv1D = DepthwiseConvolution<1, Size, Options...>;

}  // namespace tenon
