#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "tenon/layers/dense.hpp"
#include "tenon/layers/depthwise_convolution.hpp"

namespace tenon {

/// Use it as SeparableConv1D or SeparableConv2D.
template <int Rank, int Filters, class Size, class... Options>
struct SeparableConvolution {
  static constexpr std::string_view name = Rank == 1 ? "separable_conv1d" : "separable_conv2d";
  static constexpr LayerTraits traits{.affine = true, .takes_activation = true};
  static constexpr bool biased = DepthwiseConvolution<Rank, Size, Options...>::biased;

  using Depthwise =
      DepthwiseConvolution<Rank, Size, detail::Option<Stride<1>, Options...>,
                           detail::Option<Dilation<1>, Options...>, detail::Option<Valid, Options...>,
                           detail::Option<DepthMultiplier<1>, Options...>, NoBias>;
  using Pointwise = std::conditional_t<biased, Dense<Filters>, Dense<Filters, NoBias>>;

  Initializer depthwise_initializer = init::glorot_uniform;
  Initializer pointwise_initializer = init::glorot_uniform;
  Initializer bias_initializer = init::zeros;
  Penalty depthwise_penalty{};
  Penalty pointwise_penalty{};
  Penalty bias_penalty{};

  void validate() const { detail::check_bias_is_there(*this); }

  template <class In>
  static constexpr auto output(In /*input*/) {
    return Depthwise::Window::template output<In, Filters>();
  }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    constexpr int multiplier = Depthwise::multiplier;
    return detail::first<biased ? 3 : 2>(
        std::array{Parameter{.name = "depthwise_kernel",
                             .extents = detail::kernel_extents<Rank, Size>(In::channels, multiplier),
                             .initializer = depthwise_initializer,
                             .penalty = depthwise_penalty,
                             .column_axes = 2},
                   Parameter{"pointwise_kernel",
                             detail::kernel_extents<Rank, Kernel<1>>(In::channels * multiplier, Filters),
                             pointwise_initializer, pointwise_penalty},
                   Parameter{"bias", {Filters}, bias_initializer, bias_penalty}});
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    const Index between = padded(M::capacity * OutputOf<Depthwise, In>::size);
    Needs all = detail::needs_of<Depthwise, M, In>;
    all.saved += between;
    all.scratch += M::training ? between : 0;
    return all;
  }

  template <class In>
  static constexpr void prepare(std::type_identity<SeparableConvolution> /*self*/, In /*input*/, auto keep) {
    keep.kernel(1, ProductGeometry<In::channels * Depthwise::multiplier, Filters>{});
  }

  template <class P, class X, class Function = Identity>
  void forward(P pass, X x, auto y, Function function = {}) const {
    const auto between = pass.saved.tensor(OutputOf<Depthwise, ShapeOf<X>>{}, y.count);
    Depthwise{}.forward(pass, x, between);
    Pointwise{}.forward(pointwise_pass(pass), between.as_const(), y, function);
  }

  template <class P, class X>
  void backward(P pass, X x, auto y, auto dy, auto dx) const {
    using Between = OutputOf<Depthwise, ShapeOf<X>>;
    const auto between = pass.saved.tensor(Between{}, dy.count).as_const();
    const auto d_between = pass.scratch.tensor(Between{}, dy.count);
    Pointwise{}.backward(pointwise_pass(pass), between, y, dy, d_between);
    Depthwise{}.backward(pass, x, between, d_between, dx);
  }

 private:
  template <class P>
  static auto pointwise_pass(const P& pass) {
    return pass.template child<typename P::template WithInputGradient<true>>({.tensors = 1}, {}, {});
  }
};

/// A depthwise convolution, and a pointwise one to `Filters` channels. Options as for DepthwiseConv2D.
template <int Filters, class Size, class... Options>  // As in SeparableConv2D<8, Kernel<3>>.
  requires(detail::write_as("SeparableConv2D<8, Kernel<3>>"))
using SeparableConv2D = SeparableConvolution<2, Filters, Size, Options...>;
template <int Filters, class Size, class... Options>  // As in SeparableConv1D<8, Kernel<3>>.
  requires(detail::write_as("SeparableConv1D<8, Kernel<3>>"))
using SeparableConv1D = SeparableConvolution<1, Filters, Size, Options...>;

}  // namespace tenon
