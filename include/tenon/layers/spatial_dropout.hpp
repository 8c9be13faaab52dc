#pragma once

#include <string_view>
#include <type_traits>

#include "tenon/layers/dropout.hpp"
#include "tenon/layers/pixel_runs.hpp"

namespace tenon {
namespace detail {

/// Fills each sample's row of `factors` with its mask, once for each pixel of a run.
template <class T, class S>
struct DrawChannels {
  static constexpr Index cols = S::channels;
  View<T> factors;
  RandomStream random;
  T rate;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    using V = ValueOf<At>;
    const V factor = math::select(random.uniform(at, cols, cols) < V(rate), V(0), V(1 / (1 - rate)));
    for (Index first = 0; first < factors.cols; first += cols) at.store(factors.columns(first, cols), factor);
  }
};

template <class T, Index RowsPerSample>
struct DropChannels {
  View<const T> in;
  View<T> out;
  View<const T> factors;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    using V = ValueOf<At>;
    const V factor = at.on_row(at.row / RowsPerSample).load(factors);
    at.store(out, math::select(factor > V(0), at.load(in) * factor, V(0)));
  }
};

}  // namespace detail

/// Dropout of whole channels: all the pixels or steps of a sample share one mask.
struct SpatialDropout {
  static constexpr std::string_view name = "spatial_dropout";
  static constexpr LayerTraits traits{.pixelwise = true, .random = true};

  float rate = 0.5F;

  void validate() const { Dropout{rate}.validate(); }

  template <class In>
  static constexpr auto output(In /*input*/) {
    return std::conditional_t<(In::rank > 1), In, because::InputNeedsAtLeastRank<2>>{};
  }

  template <class M, class In>
  static constexpr Needs needs(M mode, In input) {
    Needs own = Dropout::needs(mode, input);
    own.scratch = M::training ? M::capacity * run<In> * In::channels : 0;
    return own;
  }

  template <class P, class T, class S>
  void forward(P pass, Tensor<const T, S> x, Tensor<T, S> y) const {
    if constexpr (P::training) {
      const View<T> factors = pass.scratch.matrix(x.count, run<S> * S::channels);
      pass.engine.map({x.count, S::channels}, detail::DrawChannels<T, S>{factors, pass.random(), rate});
      if (x.dense() && y.dense()) {
        drop<run<S>>(pass.engine, x, y, factors);
      } else {
        drop<1>(pass.engine, x, y, factors);
      }
    } else {
      assign(pass.engine, y.view(), x.view());
    }
  }
  void backward(auto pass, auto /*x*/, auto /*y*/, auto dy, auto dx) const {
    forward(pass, dy.as_const(), dx);
  }

 private:
  template <class S>
  static constexpr int run = detail::longest_run<S>(256);

  template <int Run, class T, class S>
  static void drop(auto& engine, Tensor<const T, S> x, Tensor<T, S> y, View<T> factors) {
    const View<T> out = detail::in_runs(y.view(), Run);
    engine.map(out.extent(),
               detail::DropChannels<T, S::pixels / Run>{detail::in_runs(x.view(), Run), out, factors});
  }
};

}  // namespace tenon
