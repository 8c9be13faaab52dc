#pragma once

#include <string_view>
#include <type_traits>

#include "tenon/graph/layer.hpp"
#include "tenon/layers/affine.hpp"

namespace tenon {

/// (..., in) -> (..., Units). Options: NoBias.
template <int Units, class... Options>
struct Dense {
  static_assert(Units > 0, "Dense needs at least one unit.");
  static_assert(detail::Accepts<NoBias>::only<Options...>, "The only option of Dense is NoBias.");

  static constexpr std::string_view name = "dense";
  static constexpr LayerTraits traits{.pixelwise = true, .affine = true, .takes_activation = true};
  static constexpr bool biased = !detail::has_option<NoBias, Options...>;

  Initializer kernel_initializer = init::glorot_uniform;
  Initializer bias_initializer = init::zeros;
  Penalty kernel_penalty{};
  Penalty bias_penalty{};

  void validate() const { detail::check_bias_is_there(*this); }

  template <class In>
  static constexpr auto output(In /*input*/) {
    return WithChannels<In, Units>{};
  }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    return detail::affine_parameters(*this, {In::channels, Units}, Units);
  }

  static constexpr Needs needs(auto mode, auto /*input*/) { return {.input = mode.learns, .output = false}; }

  template <class In>
  static constexpr void prepare(std::type_identity<Dense> /*self*/, In /*input*/, auto keep) {
    keep.kernel(0, ProductGeometry<In::channels, Units>{});
  }

  template <class Function = Identity>
  void forward(auto pass, auto x, auto y, Function function = {}) const {
    pass.engine.gemm(plain(x.view()), plain(pass.kernel(0)),
                     detail::affine_epilogue<biased>(pass, y.view(), function));
  }

  void backward(auto pass, auto x, auto /*y*/, auto dy, auto dx) const {
    detail::matrix_product_backward(pass, x.view(), dy.view(), dx.view());
    detail::bias_backward<biased>(pass, dy.view());
  }
};

}  // namespace tenon
