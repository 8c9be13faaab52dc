#pragma once

#include <string_view>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/error.hpp"
#include "tenon/graph/layer.hpp"
#include "tenon/graph/pass.hpp"

namespace tenon {
namespace detail {

template <class T>
struct DropoutKernel {
  View<const T> in;
  View<T> out;
  RandomStream random;
  Index sample_size;
  T rate;
  T scale = 1 / (1 - rate);

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    using V = ValueOf<At>;
    const V draw = random.uniform(at, out.cols, sample_size);
    at.store(out, math::select(draw < V(rate), V(0), at.load(in) * V(scale)));
  }
};

}  // namespace detail

/// In training, zeroes each value with probability `rate` and scales up the rest. Otherwise it does nothing.
struct Dropout {
  static constexpr std::string_view name = "dropout";
  static constexpr LayerTraits traits{.pixelwise = true, .random = true};

  float rate = 0.5F;

  void validate() const {
    if (!(rate >= 0 && rate < 1)) detail::fail("Dropout's rate must be at least 0 and below 1, not ", rate);
  }

  static constexpr auto output(auto input) { return input; }
  static constexpr Needs needs(auto mode, auto /*input*/) {
    return {.input = false, .output = false, .in_place = true, .view = !mode.training};
  }

  void forward(auto pass, auto x, auto y) const { mask(pass, x, y); }
  void backward(auto pass, auto /*x*/, auto /*y*/, auto dy, auto dx) const { mask(pass, dy.as_const(), dx); }

 private:
  template <class P, class T, class S>
  void mask(const P& pass, Tensor<const T, S> in, Tensor<T, S> out) const {
    if constexpr (P::training) {
      const bool flatten = in.dense() && out.dense();
      const detail::DropoutKernel<T> kernel{flatten ? in.flat() : in.view(),
                                            flatten ? out.flat() : out.view(), pass.random(), S::size, rate};
      pass.engine.map(kernel.out.extent(), kernel);
    } else {
      assign(pass.engine, out.view(), in.view());
    }
  }
};

}  // namespace tenon
