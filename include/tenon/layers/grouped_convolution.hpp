#pragma once

#include <array>
#include <string_view>

#include "tenon/graph/pass.hpp"
#include "tenon/layers/convolution.hpp"

namespace tenon {
namespace because {

template <int Groups>
struct ChannelsDoNotDivideInto {};

}  // namespace because

/// Use it as GroupedConv1D or GroupedConv2D. Each group is an ordinary convolution of a slice of the
/// channels, with a dense copy of its columns of the kernel.
template <class Kind, int Filters, int Groups, class Size, class... Options>
struct GroupedConvolution {
  static_assert(Groups > 0 && Filters % Groups == 0,
                "The number of groups must divide the number of filters.");
  static constexpr int share = Filters / Groups;
  using Window = detail::ConvolutionWindow<Kind::rank, Filters, Size, Options...>;
  static_assert(Window::valid);

  static constexpr std::string_view name = Kind::name;
  static constexpr LayerTraits traits{.takes_activation = true};
  static constexpr bool biased = !detail::has_option<NoBias, Options...>;

  template <class In>
  using G = typename Window::template Over<WithChannels<In, In::channels / Groups>, share>;

  Initializer kernel_initializer = init::glorot_uniform;
  Initializer bias_initializer = init::zeros;
  Penalty kernel_penalty{};
  Penalty bias_penalty{};

  void validate() const { detail::check_bias_is_there(*this); }

  template <class In>
  static constexpr auto output(In /*input*/) {
    if constexpr (In::channels % Groups != 0) {
      return because::ChannelsDoNotDivideInto<Groups>{};
    } else {
      return Window::template output<In, Filters>();
    }
  }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    return detail::affine_parameters(
        *this, detail::kernel_extents<Kind::rank, Size>(In::channels / Groups, Filters), Filters);
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    constexpr Index patch = G<In>::value().patch_size();
    return {.input = M::learns,
            .output = false,
            .scratch = padded(patch * share) + (M::learns ? padded(patch * Filters) : 0) +
                       M::Backend::conv_scratch(G<In>{}, M::capacity, M::training)};
  }

  template <class T, class In, class Function = Identity>
  void forward(auto pass, Tensor<const T, In> x, auto y, Function function = {}) const {
    const View<T> kernel = pass.scratch.matrix(G<In>::value().patch_size(), share);
    for (int n = 0; n < Groups; ++n) {
      assign(pass.engine, kernel, group(pass.weight(0), n));
      pass.engine.conv_forward(G<In>{}, group(x, n), kernel, pass.scratch.rest(), Store<T>{group(y, n)});
    }
    deliver(pass.engine, y.view(), detail::affine_epilogue<biased>(pass, y.view(), function));
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    const View<T> kernel = pass.scratch.matrix(G<In>::value().patch_size(), share);
    const View<T> gradient = pass.scratch.matrix(P::learns ? kernel.rows : 0, Filters);
    for (int n = 0; n < Groups; ++n) {
      if constexpr (P::input_gradient) {
        assign(pass.engine, kernel, group(pass.weight(0), n));
        pass.engine.conv_backward_input(G<In>{}, group(dy, n), kernel, pass.scratch.rest(),
                                        Store<T>{group(dx, n)});
      }
      if constexpr (P::learns) {
        pass.engine.conv_backward_weights(G<In>{}, group(x, n), group(dy, n), pass.scratch.rest(),
                                          Store<T>{kernel});
        assign(pass.engine, group(gradient, n), kernel);
      }
    }
    if constexpr (P::learns) deliver(pass.engine, gradient, pass.gradient(0));
    detail::bias_backward<biased>(pass, dy.view());
  }

 private:
  template <class T>
  static View<T> group(const View<T>& all, int n) {
    return all.columns(n * (all.cols / Groups), all.cols / Groups);
  }
};

/// A Conv2D whose input channels and filters are split into `Groups` that do not meet. Options as for Conv2D.
template <int Filters, int Groups, class Size, class... Options>  // As in GroupedConv2D<8, 2, Kernel<3>>.
  requires(detail::write_as("GroupedConv2D<8, 2, Kernel<3>>"))
using GroupedConv2D = GroupedConvolution<kind::Conv2D, Filters, Groups, Size, Options...>;
template <int Filters, int Groups, class Size, class... Options>  // As in GroupedConv1D<8, 2, Kernel<3>>.
  requires(detail::write_as("GroupedConv1D<8, 2, Kernel<3>>"))
using GroupedConv1D = GroupedConvolution<kind::Conv1D, Filters, Groups, Size, Options...>;

}  // namespace tenon
