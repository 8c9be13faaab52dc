#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/math.hpp"
#include "tenon/graph/initializer.hpp"

namespace tenon {

/// Adds `l1 * sum(|v|) + l2 * sum(v^2)` to the loss.
struct Penalty {
  float l1 = 0;
  float l2 = 0;

  [[nodiscard]] TENON_KERNEL constexpr bool active() const { return l1 != 0 || l2 != 0; }

  template <class V>
  [[nodiscard]] TENON_KERNEL V value(V v) const {
    return V(l1) * math::abs(v) + V(l2) * v * v;
  }
  template <class V>
  [[nodiscard]] TENON_KERNEL V slope(V v) const {
    return V(l1) * math::sign(v) + V(2 * l2) * v;
  }
};

/// A layer's declaration of one weight tensor.
struct Parameter {
  std::string_view name;
  /// Up to four extents; the unused ones are 0.
  std::array<int, 4> extents{};
  Initializer initializer = init::zeros;
  Penalty penalty{};
  /// False for state that the layer keeps itself, such as moving statistics.
  bool trainable = true;
  /// A run of values that start at 1 whatever the initializer: an LSTM's forget-gate bias.
  struct {
    int first = 0;
    int count = 0;
  } ones{};
  /// How many of the last extents make up the columns of the matrix that the layer is given.
  int column_axes = 1;

  [[nodiscard]] constexpr Index size() const {
    Index product = 1;
    for (const int extent : extents) product *= extent > 0 ? extent : 1;
    return product;
  }
};

namespace detail {

/// The first N of a layer's declarations: how it leaves out a bias.
template <std::size_t N, std::size_t Declared>
constexpr std::array<Parameter, N> first(const std::array<Parameter, Declared>& declared) {
  std::array<Parameter, N> kept{};
  for (std::size_t i = 0; i != N; ++i) kept[i] = declared[i];
  return kept;
}

}  // namespace detail
}  // namespace tenon
