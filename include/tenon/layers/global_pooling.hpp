#pragma once

#include <string_view>
#include <tuple>
#include <type_traits>

#include "tenon/graph/pass.hpp"
#include "tenon/layers/pixel_runs.hpp"
#include "tenon/layers/pooling.hpp"

namespace tenon {
namespace detail {

/// A pool whose one window is the whole input. With few channels it takes two stages: a sample's runs of
/// pixels are pooled into one, and then that run's pixels.
template <template <int, int, class...> class Local, int Rank>
struct GlobalPool {
  template <class In>
  struct Stages {
    static constexpr int run = longest_run<In>(512) < In::pixels ? longest_run<In>(512) : 1;
    using Runs = Shape<In::pixels / run, run * In::channels>;
    using Run = Shape<run, In::channels>;
    static constexpr Local<1, In::pixels / run> over_runs{};
    static constexpr Local<1, run> over_pixels{};
  };

  template <class In>
  static constexpr auto output(In /*input*/) {
    return std::conditional_t<In::rank == Rank + 1, Shape<In::channels>, because::InputNeedsRank<Rank + 1>>{};
  }

  template <class M, class In>
  static constexpr Needs needs(M mode, In /*input*/) {
    using S = Stages<In>;
    Needs both = S::over_runs.needs(mode, typename S::Runs{});
    if constexpr (S::run > 1) {
      both.saved = padded(both.saved) + padded(S::over_pixels.needs(mode, typename S::Run{}).saved);
      both.scratch = M::capacity * S::Run::size;
    }
    return both;
  }

  template <class T, class In>
  void forward(auto pass, Tensor<const T, In> x, auto y) const {
    using S = Stages<In>;
    const Tensor<const T, typename S::Runs> runs{x.data, x.count};
    if constexpr (S::run > 1) {
      const auto run = pass.scratch.tensor(typename S::Run{}, x.count);
      S::over_runs.forward(pass, runs, in_runs(run.view(), S::run));
      S::over_pixels.forward(second_stage<S>(pass), run.as_const(), y.view());
    } else {
      S::over_runs.forward(pass, runs, y.view());
    }
  }

  template <class T, class In>
  void backward(auto pass, auto x, auto y, auto dy, Tensor<T, In> dx) const {
    using S = Stages<In>;
    const Tensor<T, typename S::Runs> runs{dx.data, dx.count};
    if constexpr (S::run > 1) {
      const auto run = pass.scratch.tensor(typename S::Run{}, dx.count);
      S::over_pixels.backward(second_stage<S>(pass), x, y, dy.view(), run);
      S::over_runs.backward(pass, x, y, in_runs(run.view(), S::run), runs);
    } else {
      S::over_runs.backward(pass, x, y, dy.view(), runs);
    }
  }

 private:
  template <class S, class P>
  static P second_stage(P pass) {
    std::ignore = pass.saved.take(S::over_runs.needs(typename P::Mode{}, typename S::Runs{}).saved);
    return pass;
  }
};

}  // namespace detail

/// (height, width, channels) -> (channels), or in 1-D (length, channels) -> (channels)
struct GlobalAveragePool2D : detail::GlobalPool<detail::AveragePool, 2> {
  static constexpr std::string_view name = "global_average_pooling2d";
};
struct GlobalAveragePool1D : detail::GlobalPool<detail::AveragePool, 1> {
  static constexpr std::string_view name = "global_average_pooling1d";
};
struct GlobalMaxPool2D : detail::GlobalPool<detail::MaxPool, 2> {
  static constexpr std::string_view name = "global_max_pooling2d";
};
struct GlobalMaxPool1D : detail::GlobalPool<detail::MaxPool, 1> {
  static constexpr std::string_view name = "global_max_pooling1d";
};

}  // namespace tenon
