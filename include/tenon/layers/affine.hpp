#pragma once

#include <array>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/options.hpp"
#include "tenon/graph/parameter.hpp"

// What Dense and the convolutions share: a kernel as parameter 0, an optional bias as parameter 1, and room
// for an activation in the epilogue.

namespace tenon {

/// Option: the layer has no bias.
struct NoBias {
  using Setting = NoBias;
};

namespace detail {

template <class L>
constexpr auto affine_parameters(const L& layer, std::array<int, 4> kernel, int outputs) {
  return first<L::biased ? 2 : 1>(
      std::array{Parameter{"kernel", kernel, layer.kernel_initializer, layer.kernel_penalty},
                 Parameter{"bias", {outputs}, layer.bias_initializer, layer.bias_penalty}});
}

template <class L>
void check_bias_is_there(const L& layer) {
  if (!L::biased && (layer.bias_penalty.active() || layer.bias_initializer != init::zeros)) {
    fail(L::name, ": a layer with NoBias cannot take a bias_initializer or a bias_penalty");
  }
}

template <class T, class Function>
struct BiasEpilogue {
  View<T> out;

  View<const T> bias;
  Function function;

  template <class At>
  TENON_KERNEL void operator()(At at, ValueOf<At> value) const {
    at.store(out, apply_at(function, at, value + at.load(bias)));
  }
};

template <bool Biased, class T, class Function>
auto affine_epilogue([[maybe_unused]] const auto& pass, View<T> y, [[maybe_unused]] Function function,
                     [[maybe_unused]] int bias = 1) {
  if constexpr (Biased) {
    return BiasEpilogue<T, Function>{y, pass.weight(bias), function};
  } else if constexpr (std::is_same_v<Function, Identity>) {
    return Store<T>{y};
  } else {
    return StoreThrough<T, Function>{y, function};
  }
}

/// The gradients of `y = x * kernel`.
template <class P, class T>
void matrix_product_backward(const P& pass, [[maybe_unused]] View<const T> x, View<T> dy,
                             [[maybe_unused]] View<T> dx) {
  if constexpr (P::input_gradient) pass.engine.gemm(plain(dy), transposed(pass.weight(0)), Store<T>{dx});
  if constexpr (P::learns) pass.engine.gemm(transposed(x), plain(dy), pass.gradient(0));
}

template <bool Biased, class P, class T>
void bias_backward([[maybe_unused]] const P& pass, [[maybe_unused]] View<T> dy,
                   [[maybe_unused]] int bias = 1) {
  if constexpr (Biased && P::learns) {
    const auto epilogue = pass.gradient(bias);
    if constexpr (P::gradient_is_centred) {
      pass.engine.map({1, dy.cols}, DeliverZeros<std::remove_const_t<decltype(epilogue)>>{epilogue});
    } else {
      sum_columns(pass.engine, dy, epilogue);
    }
  }
}

}  // namespace detail
}  // namespace tenon
