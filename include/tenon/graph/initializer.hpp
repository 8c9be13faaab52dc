#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/random.hpp"

namespace tenon {

/// How a weight tensor starts. Make one with the names in `tenon::init`, which are Keras's.
struct Initializer {
  enum class Draw : std::uint8_t { constant, uniform, normal, truncated_normal, orthogonal };
  /// What the variance is divided by.
  enum class Fan : std::uint8_t { none, in, average };

  Draw draw = Draw::constant;
  Fan fan = Fan::none;
  float centre = 0;
  /// The half-width, deviation or gain. With a fan, the variance before division.
  float scale = 0;

  constexpr bool operator==(const Initializer&) const = default;
};

namespace init {

using Draw = Initializer::Draw;
using Fan = Initializer::Fan;

constexpr Initializer constant(float value) { return {.centre = value}; }
constexpr Initializer uniform(float low = -0.05F, float high = 0.05F) {
  return {Draw::uniform, Fan::none, (low + high) / 2, (high - low) / 2};
}
constexpr Initializer normal(float mean = 0, float deviation = 0.05F) {
  return {Draw::normal, Fan::none, mean, deviation};
}
constexpr Initializer truncated_normal(float mean = 0, float deviation = 0.05F) {
  return {Draw::truncated_normal, Fan::none, mean, deviation};
}
constexpr Initializer orthogonal(float gain = 1) { return {Draw::orthogonal, Fan::none, 0, gain}; }

inline constexpr Initializer zeros = constant(0);
inline constexpr Initializer ones = constant(1);
inline constexpr Initializer glorot_uniform{Draw::uniform, Fan::average, 0, 1};
inline constexpr Initializer glorot_normal{Draw::truncated_normal, Fan::average, 0, 1};
inline constexpr Initializer he_uniform{Draw::uniform, Fan::in, 0, 2};
inline constexpr Initializer he_normal{Draw::truncated_normal, Fan::in, 0, 2};
inline constexpr Initializer lecun_uniform{Draw::uniform, Fan::in, 0, 1};
inline constexpr Initializer lecun_normal{Draw::truncated_normal, Fan::in, 0, 1};

}  // namespace init

namespace detail {

inline double truncated_normal(Random random) {
  for (std::uint64_t attempt = 0;; ++attempt) {
    if (const double value = random.normal(attempt); std::abs(value) <= 2) return value;
  }
}

/// Gram-Schmidt on normal vectors along the longer side, which is uniform over orthogonal matrices.
template <class T>
void fill_orthogonal(std::span<T> matrix, std::size_t cols, double gain, Random random) {
  const std::size_t rows = matrix.size() / cols;
  const std::size_t length = std::max(rows, cols);
  std::vector<double> basis(matrix.size());
  for (std::size_t v = 0; v < std::min(rows, cols); ++v) {
    double* const next = &basis[v * length];
    for (std::size_t i = 0; i < length; ++i) next[i] = random.normal(v * length + i);
    for (const double* earlier = basis.data(); earlier != next; earlier += length) {
      const double overlap = std::transform_reduce(next, next + length, earlier, 0.0);
      for (std::size_t i = 0; i < length; ++i) next[i] -= overlap * earlier[i];
    }
    const double norm = std::sqrt(std::transform_reduce(next, next + length, next, 0.0));
    for (std::size_t i = 0; i < length; ++i) {
      next[i] /= norm;
      matrix[rows < cols ? v * cols + i : i * cols + v] = static_cast<T>(gain * next[i]);
    }
  }
}

/// The last two extents count inputs and outputs, and the others the receptive field.
inline double spread(const Initializer& rule, std::span<const std::size_t> shape, std::size_t size) {
  if (rule.fan == Initializer::Fan::none) return rule.scale;
  const auto per = [&](std::size_t extent) {
    return static_cast<double>(size) / static_cast<double>(extent);
  };
  const double fan_in = shape.size() > 1 ? per(shape.back()) : per(1);
  const double fan_out = shape.size() > 1 ? per(shape[shape.size() - 2]) : per(1);
  const double variance = rule.scale / (rule.fan == Initializer::Fan::in ? fan_in : (fan_in + fan_out) / 2);
  constexpr double deviation_after_truncation = 0.87962566103423978;
  return rule.draw == Initializer::Draw::uniform ? std::sqrt(3 * variance)
                                                 : std::sqrt(variance) / deviation_after_truncation;
}

template <class T>
void initialize(std::span<T> values, std::span<const std::size_t> shape, const Initializer& rule,
                Random random) {
  const double scale = spread(rule, shape, values.size());
  const auto fill = [&](auto draw) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(rule.centre + scale * draw(i));
  };
  switch (rule.draw) {
    case Initializer::Draw::constant: return fill([](std::size_t) { return 0.0; });
    case Initializer::Draw::uniform: return fill([&](std::size_t i) { return 2 * random.uniform(i) - 1; });
    case Initializer::Draw::normal: return fill([&](std::size_t i) { return random.normal(i); });
    case Initializer::Draw::truncated_normal:
      return fill([&](std::size_t i) { return truncated_normal(random.fork(i)); });
    case Initializer::Draw::orthogonal: return fill_orthogonal(values, shape.back(), scale, random);
  }
}

}  // namespace detail
}  // namespace tenon
