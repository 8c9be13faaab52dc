#pragma once

#include <string_view>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/layer.hpp"
#include "tenon/layers/pixel_runs.hpp"

namespace tenon {
namespace detail {

/// A row's softmax is `exp(x - largest) / total`, which cannot overflow.
template <class T>
struct SoftmaxTerms {
  T largest;
  T total;

  template <class Row>
  TENON_KERNEL SoftmaxTerms(const Row& row, const View<const T>& logits)
      : largest{row.max([&](auto at) { return at.load(logits); })}, total{0} {
    total = row.sum([&](auto at) { return this->weight(at.load(logits)); });
  }

  template <class V>
  [[nodiscard]] TENON_KERNEL V weight(V logit) const {
    return math::exp(logit - V(largest));
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V probability(V logit) const {
    return weight(logit) * V(1 / total);
  }
};

template <class T>
struct SoftmaxForward {
  View<const T> x;
  View<T> y;

  template <class Row>
  TENON_KERNEL void operator()(Row row) const {
    const SoftmaxTerms<T> softmax{row, x};
    row.each([&](auto at) { at.store(y, softmax.probability(at.load(x))); });
  }
};

template <class T>
struct SoftmaxBackward {
  View<const T> y;
  View<const T> dy;
  View<T> dx;

  template <class Row>
  TENON_KERNEL void operator()(Row row) const {
    const T mean = row.sum([&](auto at) { return at.load(y) * at.load(dy); });
    row.each([&](auto at) { at.store(dx, at.load(y) * (at.load(dy) - mean)); });
  }
};

/// With 2 to 4 classes, each lane takes a pixel of its own, and nothing is summed across lanes.
template <class V, int Classes>
struct FewClassesSoftmax {
  V largest;
  V total;
  Pack<V, Classes> probabilities;

  TENON_KERNEL explicit FewClassesSoftmax(const Pack<V, Classes>& logits)
      : largest{logits[0]}, total(0), probabilities{} {
    for (int i = 1; i < Classes; ++i) largest = math::max(largest, logits[i]);
    for (int i = 0; i < Classes; ++i) {
      probabilities[i] = math::exp(logits[i] - largest);
      total = total + probabilities[i];
    }
    const V share = V(1) / total;
    for (int i = 0; i < Classes; ++i) probabilities[i] = probabilities[i] * share;
  }
};

template <class T, int Classes>
struct FewClassesForward {
  View<const T> x;
  View<T> y;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    const FewClassesSoftmax<ValueOf<At>, Classes> softmax{at.template load_columns<Classes>(x)};
    at.store_columns(y, softmax.probabilities);
  }
};

template <class T, int Classes>
struct FewClassesBackward {
  View<const T> y;
  View<const T> dy;
  View<T> dx;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    const auto probabilities = at.template load_columns<Classes>(y);
    auto slopes = at.template load_columns<Classes>(dy);
    ValueOf<At> mean(0);
    for (int i = 0; i < Classes; ++i) mean = mean + probabilities[i] * slopes[i];
    for (int i = 0; i < Classes; ++i) slopes[i] = probabilities[i] * (slopes[i] - mean);
    at.store_columns(dx, slopes);
  }
};

template <class S>
inline constexpr bool has_few_classes = S::channels >= 2 && S::channels <= 4 && S::pixels > 1;

}  // namespace detail

/// Probabilities over the last axis, at each position. As the last layer, it fuses with CrossEntropy.
struct Softmax {
  static constexpr std::string_view name = "softmax";
  static constexpr LayerTraits traits{.pixelwise = true};

  static constexpr auto output(auto input) { return input; }
  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.input = false, .in_place = true}; }

  template <class T, class S>
  void forward(auto pass, Tensor<const T, S> x, Tensor<T, S> y) const {
    if constexpr (detail::has_few_classes<S>) {
      if (x.dense() && y.dense())
        return pass.engine.map({1, y.rows}, detail::FewClassesForward<T, S::channels>{x, y});
    }
    pass.engine.for_each_row(y.extent(), detail::with_width<S::channels>(detail::SoftmaxForward<T>{x, y}));
  }

  template <class T, class S>
  void backward(auto pass, auto /*x*/, Tensor<const T, S> y, Tensor<T, S> dy, Tensor<T, S> dx) const {
    if constexpr (detail::has_few_classes<S>) {
      if (y.dense() && dy.dense() && dx.dense())
        return pass.engine.map({1, y.rows}, detail::FewClassesBackward<T, S::channels>{y, dy.view(), dx});
    }
    pass.engine.for_each_row(y.extent(),
                             detail::with_width<S::channels>(detail::SoftmaxBackward<T>{y, dy.view(), dx}));
  }
};

}  // namespace tenon
