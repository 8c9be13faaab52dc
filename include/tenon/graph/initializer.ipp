#pragma once

#include "tenon/graph/initializer.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tenon::detail {

inline double truncated_normal(Random random) {
  for (std::uint64_t attempt = 0;; ++attempt) {
    if (const double value = random.normal(attempt); std::abs(value) <= 2) return value;
  }
}

[[gnu::noinline]] inline double dot(const double* a, const double* b, std::size_t length) {
  // In fours, so that the additions do not all wait for each other.
  double sum = 0;
  std::size_t i = 0;
  for (; i + 4 <= length; i += 4)
    sum += (a[i] * b[i] + a[i + 1] * b[i + 1]) + (a[i + 2] * b[i + 2] + a[i + 3] * b[i + 3]);
  for (; i < length; ++i) sum += a[i] * b[i];
  return sum;
}

[[gnu::noinline]] inline void remove_component(double* vector, const double* unit, std::size_t length) {
  const double overlap = dot(vector, unit, length);
  for (std::size_t i = 0; i < length; ++i) vector[i] -= overlap * unit[i];
}

/// Gram-Schmidt on normal vectors along the longer side, which is uniform over orthogonal matrices.
TENON_COLD inline void fill_orthogonal(Scalars matrix, std::size_t cols, double gain, Random random) {
  const std::size_t rows = static_cast<std::size_t>(matrix.size()) / cols;
  const std::size_t length = std::max(rows, cols);
  const ScalarArray storage{matrix.size(), sizeof(double)};
  auto* const basis = storage.as<double>();
  for (std::size_t v = 0; v < std::min(rows, cols); ++v) {
    double* const next = &basis[v * length];
    for (std::size_t i = 0; i < length; ++i) next[i] = random.normal(v * length + i);
    for (const double* earlier = basis; earlier != next; earlier += length)
      remove_component(next, earlier, length);
    const double norm = std::sqrt(dot(next, next, length));
    for (std::size_t i = 0; i < length; ++i) {
      next[i] /= norm;
      matrix.set(static_cast<Index>(rows < cols ? v * cols + i : i * cols + v), gain * next[i]);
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

/// The n-th value, before it is scaled.
inline double draw(Initializer::Draw kind, Random random, std::uint64_t n) {
  if (kind == Initializer::Draw::uniform) return 2 * random.uniform(n) - 1;
  if (kind == Initializer::Draw::normal) return random.normal(n);
  return kind == Initializer::Draw::truncated_normal ? truncated_normal(random.fork(n)) : 0;
}

[[gnu::noinline]] TENON_COMPILED void initialize(Scalars values, std::span<const std::size_t> shape,
                                                 const Initializer& rule, Random random) {
  const double scale = spread(rule, shape, static_cast<std::size_t>(values.size()));
  if (rule.draw == Initializer::Draw::orthogonal) return fill_orthogonal(values, shape.back(), scale, random);
  for (Index i = 0; i < values.size(); ++i)
    values.set(i, rule.centre + scale * draw(rule.draw, random, static_cast<std::uint64_t>(i)));
}

}  // namespace tenon::detail
