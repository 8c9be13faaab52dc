#pragma once

#include <type_traits>

#include "tenon/backend/cpu/batched_convolution.hpp"
#include "tenon/backend/cpu/direct_convolution.hpp"
#include "tenon/backend/cpu/sliding_convolution.hpp"
#include "tenon/backend/cpu/winograd/convolution.hpp"

// The rules that pick a convolution's kernels, from its geometry alone.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

constexpr bool folds_doubling(const Geometry& g) {
  const auto same_three = [](const Axis& axis) {
    return axis.kernel == 3 && axis.pad_before == 1 && axis.out == axis.in;
  };
  return winograd::pays(g) && same_three(g.height) && same_three(g.width);
}

template <class G>
auto choose_convolution(G /*geometry*/) {
  constexpr Geometry g = G::value();
  constexpr bool slides = Sliding<G, false>::pays;
  using Direct = std::conditional_t<slides, SlidingConvolution<G>, DirectConvolution<G>>;
  // With so few channels, Winograd's transforms cost more than sliding does in all.
  constexpr bool light = slides && g.products(1) <= 4096;
  if constexpr (constexpr Index least = winograd::least_samples(g); least == 0 || light) {
    return Direct{};
  } else {
    using Winograd =
        WinogradConvolution<G, winograd::Plain<winograd::best_tile(g.height, g.width), g.height.kernel>,
                            winograd::Plain<winograd::best_tile(g.width, g.height), g.width.kernel>>;
    return std::conditional_t<least == 1, Winograd, BatchedConvolution<G, Direct, Winograd, least>>{};
  }
}

template <class G>
auto choose_convolution(DoubledInput<G> /*geometry*/) {
  return WinogradConvolution<G, winograd::Doubled, winograd::Doubled, 2>{};
}

template <class G>
using ConvolutionFor = decltype(choose_convolution(G{}));

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
