#pragma once

#include <array>
#include <string_view>

#include "tenon/layers/batch_norm.hpp"

namespace tenon {
namespace detail {

/// A layer's input with each row's mean and inverse deviation. Gamma may be null.
template <class T>
struct StandardizedRows {
  View<const T> x;
  View<T> moments;
  View<const T> gamma;

  template <class At>
  TENON_KERNEL ValueOf<At> operator()(At at) const {
    return (at.load(x) - moments(at.row, 0)) * moments(at.row, 1);
  }
  template <class At>
  [[nodiscard]] TENON_KERNEL ValueOf<At> scaled(At at, ValueOf<At> value) const {
    return gamma.data != nullptr ? value * at.load(gamma) : value;
  }
};

template <class T>
struct LayerNormForward {
  StandardizedRows<T> rows;
  View<const T> beta;
  View<T> y;
  T epsilon;
  T each = 1 / static_cast<T>(y.cols);

  template <class Row>
  TENON_KERNEL void operator()(Row row) const {
    const T mean = each * row.sum([&](auto at) { return at.load(rows.x); });
    const T variance =
        each * row.sum([&](auto at) { return (at.load(rows.x) - mean) * (at.load(rows.x) - mean); });
    const T inverse = 1 / math::sqrt(variance + epsilon);
    row.each([&](auto at) {
      const auto value = rows.scaled(at, (at.load(rows.x) - mean) * inverse);
      at.store(y, beta.data != nullptr ? value + at.load(beta) : value);
    });
    rows.moments(row.index, 0) = mean;
    rows.moments(row.index, 1) = inverse;
  }
};

template <class T>
struct LayerNormInputGradient {
  StandardizedRows<T> rows;
  View<const T> dy;
  View<T> dx;
  T each = 1 / static_cast<T>(dx.cols);

  template <class Row>
  TENON_KERNEL void operator()(Row row) const {
    const T centre = rows.moments(row.index, 0);
    const T inverse = rows.moments(row.index, 1);
    const auto slope = [&](auto at) { return rows.scaled(at, at.load(dy)); };
    const auto standardized = [&](auto at) { return (at.load(rows.x) - centre) * inverse; };
    const T mean = each * row.sum(slope);
    const T overlap = each * row.sum([&](auto at) { return slope(at) * standardized(at); });
    row.each([&](auto at) { at.store(dx, (slope(at) - mean - standardized(at) * overlap) * inverse); });
  }
};

template <class T>
struct GammaTerm {
  StandardizedRows<T> rows;
  View<const T> dy;

  template <class At>
  TENON_KERNEL Pack<ValueOf<At>, 1> operator()(At at) const {
    return {at.load(dy) * rows(at)};
  }
};

}  // namespace detail

/// Standardises the channels of each pixel or step by their own statistics. Options: NoScale, NoCenter.
template <class... Options>
struct LayerNorm {
  static_assert(detail::Accepts<NoScale, NoCenter>::only<Options...>,
                "The options of LayerNorm are NoScale and NoCenter.");

  static constexpr std::string_view name = "layer_normalization";
  static constexpr LayerTraits traits{.pixelwise = true};
  static constexpr int scaled = BatchNorm<Options...>::scaled;
  static constexpr int learned = BatchNorm<Options...>::learned;

  float epsilon = 1e-3F;

  void validate() const {
    if (!(epsilon > 0)) detail::fail("LayerNorm's epsilon must be positive, not ", epsilon);
  }

  static constexpr auto output(auto input) { return input; }
  static constexpr auto parameters(auto input) {
    return detail::first<learned>(BatchNorm<Options...>{}.parameters(input));
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    return {.output = false, .saved = padded(M::capacity * In::pixels * 2)};
  }

  template <class T, class In>
  void forward(auto pass, Tensor<const T, In> x, Tensor<T, In> y) const {
    const View<const T> beta = learned > scaled ? pass.weight(scaled) : View<const T>{};
    pass.engine.for_each_row(x.extent(), detail::LayerNormForward<T>{rows(pass, x.view()), beta, y, epsilon});
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    if constexpr (P::input_gradient) {
      pass.engine.for_each_row(x.extent(),
                               detail::LayerNormInputGradient<T>{rows(pass, x.view()), dy.view(), dx});
    }
    if constexpr (P::learns && scaled > 0) {
      pass.engine.sum_columns(x.extent(), detail::GammaTerm<T>{rows(pass, x.view()), dy.view()},
                              detail::FinishSingleSum<decltype(pass.gradient(0))>{pass.gradient(0)});
    }
    if constexpr (P::learns && learned > scaled) sum_columns(pass.engine, dy.view(), pass.gradient(scaled));
  }

 private:
  template <class T>
  static detail::StandardizedRows<T> rows(auto pass, View<const T> x) {
    return {x, pass.saved.matrix(x.rows, 2), scaled > 0 ? pass.weight(0) : View<const T>{}};
  }
};

}  // namespace tenon
