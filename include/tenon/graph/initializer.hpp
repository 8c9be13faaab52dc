#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tenon/core/config.hpp"
#include "tenon/core/random.hpp"
#include "tenon/core/scalars.hpp"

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

void initialize(Scalars values, std::span<const std::size_t> shape, const Initializer& rule, Random random);

}  // namespace detail
}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/graph/initializer.ipp"
#endif
