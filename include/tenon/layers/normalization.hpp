#pragma once

#include <array>
#include <string_view>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/layer.hpp"
#include "tenon/layers/pixel_runs.hpp"

namespace tenon {
namespace detail {

/// Fills two rows with the mean and with one over the deviation, once for each pixel of a run.
template <class T>
struct RepeatStatistics {
  View<const T> mean;
  View<const T> variance;
  View<T> repeated;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    using V = ValueOf<At>;
    const V factor = V(1) / math::max(math::sqrt(at.load(variance)), V(1e-7F));
    for (Index first = 0; first < repeated.cols; first += mean.cols) {
      at.store(repeated.columns(first, mean.cols), at.load(mean));
      at.on_row(1).store(repeated.columns(first, mean.cols), factor);
    }
  }
};

struct Standardized {
  template <class V>
  TENON_KERNEL V operator()(V x, V factor) const {
    return x * factor;
  }
  template <class V>
  TENON_KERNEL V operator()(V x, V mean, V factor) const {
    return (x - mean) * factor;
  }
};

}  // namespace detail

/// Standardises each channel by a fixed mean and variance. They are weights that training leaves alone.
struct Normalization {
  static constexpr std::string_view name = "normalization";
  static constexpr LayerTraits traits{.pixelwise = true};

  static constexpr auto output(auto input) { return input; }
  template <class In>
  static constexpr Needs needs(auto /*mode*/, In /*input*/) {
    return {.input = false, .output = false, .in_place = true, .scratch = Index{2} * run<In> * In::channels};
  }

  template <class In>
  static constexpr auto parameters(In /*input*/) {
    return std::array{Parameter{"mean", {In::channels}, init::zeros, {}, false},
                      Parameter{"variance", {In::channels}, init::ones, {}, false}};
  }

  void forward(auto pass, auto x, auto y) const { apply<true>(pass, x, y); }

  template <class P>
  void backward([[maybe_unused]] P pass, auto /*x*/, auto /*y*/, [[maybe_unused]] auto dy,
                [[maybe_unused]] auto dx) const {
    if constexpr (P::input_gradient) apply<false>(pass, dy.as_const(), dx);
  }

 private:
  template <class S>
  static constexpr int run = detail::longest_run<S>(256);

  template <bool Centre, class T, class S>
  static void apply(auto pass, Tensor<const T, S> x, Tensor<T, S> y) {
    const Index pixels = x.dense() && y.dense() ? run<S> : 1;
    const View<const T> in = detail::in_runs(x.view(), pixels);
    const View<T> out = detail::in_runs(y.view(), pixels);
    const View<T> repeated = pass.scratch.matrix(2, out.cols);
    pass.engine.map({1, S::channels}, detail::RepeatStatistics<T>{pass.weight(0), pass.weight(1), repeated});
    const auto every_row = [&](Index n) { return View<T>{&repeated(n, 0), 1, out.cols, 0}; };
    if constexpr (Centre) {
      transform(pass.engine, detail::Standardized{}, out, in, every_row(0), every_row(1));
    } else {
      transform(pass.engine, detail::Standardized{}, out, in, every_row(1));
    }
  }
};

}  // namespace tenon
