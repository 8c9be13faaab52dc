#pragma once

#include <algorithm>
#include <string_view>
#include <type_traits>

#include "tenon/graph/layer.hpp"
#include "tenon/layers/convolution.hpp"

namespace tenon {

/// The transpose of a Conv2D with the same options: (h, w, in) -> about (h * stride, w * stride, Filters).
/// Its forward pass is that convolution's input gradient, and its kernel is (kh, kw, Filters, in).
template <int Filters, class Size, class... Options>  // As in Conv2DTranspose<8, Kernel<3>>.
  requires(detail::write_as("Conv2DTranspose<8, Kernel<3>>"))
struct Conv2DTranspose {
  using Step = detail::Option<Stride<1>, Options...>;
  using Spacing = detail::Option<Dilation<1>, Options...>;
  using Padding = detail::Option<Valid, Options...>;
  using Window = detail::ConvolutionWindow<2, Filters, Size, Options...>;
  static_assert(Window::valid);

  static constexpr std::string_view name = "conv2d_transpose";
  static constexpr LayerTraits traits{.affine = true, .takes_activation = true};
  static constexpr bool biased = !detail::has_option<NoBias, Options...>;

  Initializer kernel_initializer = init::glorot_uniform;
  Initializer bias_initializer = init::zeros;
  Penalty kernel_penalty{};
  Penalty bias_penalty{};

  void validate() const { detail::check_bias_is_there(*this); }

  template <class In>
  static constexpr auto output(In /*input*/) {
    if constexpr (In::rank != 3) {
      return because::InputNeedsRank<3>{};
    } else {
      return Shape<grown(height_of<In>, Size::height, Step::height, Spacing::height),
                   grown(width_of<In>, Size::width, Step::width, Spacing::width), Filters>{};
    }
  }

  template <class In>
  using G = typename Window::template Over<decltype(output(In{})), In::channels>;

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    return detail::affine_parameters(*this, {Size::height, Size::width, Filters, In::channels}, Filters);
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    return {
        .input = M::learns, .output = false, .scratch = M::Backend::conv_scratch(G<In>{}, M::capacity, true)};
  }

  template <class X, class Function = Identity>
  void forward(auto pass, X x, auto y, Function function = {}) const {
    pass.engine.conv_backward_input(G<ShapeOf<X>>{}, x.view(), pass.weight(0), pass.scratch.rest(),
                                    detail::affine_epilogue<biased>(pass, y.view(), function));
  }

  template <class P, class T, class In>
  void backward(const P& pass, Tensor<const T, In> x, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    if constexpr (P::input_gradient)
      pass.engine.conv_forward(G<In>{}, dy.view(), pass.weight(0), pass.scratch.rest(), Store<T>{dx});
    if constexpr (P::learns)
      pass.engine.conv_backward_weights(G<In>{}, dy.view(), x.view(), pass.scratch.rest(), pass.gradient(0));
    detail::bias_backward<biased>(pass, dy.view());
  }

 private:
  static constexpr int grown(int in, int taps, int stride, int dilation) {
    return in * stride +
           (std::is_same_v<Padding, Valid> ? std::max((taps - 1) * dilation + 1 - stride, 0) : 0);
  }
};

}  // namespace tenon
