#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "tenon/core/error.hpp"
#include "tenon/core/math.hpp"

namespace tenon {

/// An optimizer keeps `slots` values for each weight, which start at 0. `update` returns the new weight.
/// An optional `rate(learning_rate, step)`, with steps counted from 1, is worked out once a step.
/// An optional `weight_decay` shrinks each weight by that times the learning rate, before its update.
/// An optional `name` lets a checkpoint tell it from another with as many slots.
template <class O>
concept Optimizer = requires(const O& optimizer, float value, Pack<float, O::slots>& slots) {
  { optimizer.learning_rate } -> std::convertible_to<double>;
  { optimizer.update(value, value, value, slots) } -> std::same_as<float>;
};

namespace detail {

inline void check_decay(std::string_view name, float value) {
  if (!(value >= 0 && value < 1)) fail(name, " must be at least 0 and below 1, not ", value);
}
inline void check_positive(std::string_view name, double value) {
  if (!(value > 0 && std::isfinite(value))) fail(name, " must be positive, not ", value);
}

}  // namespace detail

struct SGD {
  static constexpr std::string_view name = "SGD";
  static constexpr int slots = 0;

  double learning_rate = 0.01;

  template <class V>
  [[nodiscard]] TENON_KERNEL V update(V weight, V gradient, V rate, Pack<V, 0>& /*slots*/) const {
    return weight - rate * gradient;
  }
};

/// SGD with a velocity. It is a type of its own because the velocity takes memory.
struct MomentumSGD {
  static constexpr std::string_view name = "MomentumSGD";
  static constexpr int slots = 1;

  double learning_rate = 0.01;
  float momentum = 0.9F;
  bool nesterov = false;

  void validate() const { detail::check_decay("momentum", momentum); }

  template <class V>
  [[nodiscard]] TENON_KERNEL V update(V weight, V gradient, V rate, Pack<V, 1>& velocity) const {
    velocity[0] = V(momentum) * velocity[0] - rate * gradient;
    return weight + (nesterov ? V(momentum) * velocity[0] - rate * gradient : velocity[0]);
  }
};

struct Adam {
  static constexpr std::string_view name = "Adam";
  static constexpr int slots = 2;

  double learning_rate = 0.001;
  float beta_1 = 0.9F;
  float beta_2 = 0.999F;
  float epsilon = 1e-7F;

  void validate() const {
    detail::check_decay("Adam's beta_1", beta_1);
    detail::check_decay("Adam's beta_2", beta_2);
    detail::check_positive("Adam's epsilon", epsilon);
  }

  /// Both bias corrections go into the rate, so epsilon meets the uncorrected second moment, as in Keras.
  [[nodiscard]] TENON_KERNEL double rate(double base, std::int64_t step) const {
    const auto t = static_cast<double>(step);
    return base * std::sqrt(1 - std::pow(double{beta_2}, t)) / (1 - std::pow(double{beta_1}, t));
  }

  template <class V>
  [[nodiscard]] TENON_KERNEL V update(V weight, V gradient, V rate, Pack<V, 2>& moments) const {
    moments[0] = moments[0] + (gradient - moments[0]) * V(1 - beta_1);
    moments[1] = moments[1] + (gradient * gradient - moments[1]) * V(1 - beta_2);
    return weight - rate * moments[0] / (math::sqrt(moments[1]) + V(epsilon));
  }
};

/// Adam, with weight decay that does not go through the moments.
struct AdamW {
  static constexpr std::string_view name = "AdamW";
  static constexpr int slots = Adam::slots;

  double learning_rate = 0.001;
  float weight_decay = 0.004F;
  float beta_1 = 0.9F;
  float beta_2 = 0.999F;
  float epsilon = 1e-7F;

  void validate() const {
    if (!(weight_decay >= 0 && std::isfinite(weight_decay)))
      detail::fail("AdamW's weight_decay must not be ", weight_decay);
    adam().validate();
  }

  [[nodiscard]] TENON_KERNEL Adam adam() const { return {learning_rate, beta_1, beta_2, epsilon}; }
  [[nodiscard]] TENON_KERNEL double rate(double base, std::int64_t step) const {
    return adam().rate(base, step);
  }

  template <class V>
  [[nodiscard]] TENON_KERNEL V update(V weight, V gradient, V rate, Pack<V, 2>& moments) const {
    return adam().update(weight, gradient, rate, moments);
  }
};

struct RMSprop {
  static constexpr std::string_view name = "RMSprop";
  static constexpr int slots = 1;

  double learning_rate = 0.001;
  float rho = 0.9F;
  float epsilon = 1e-7F;

  void validate() const {
    detail::check_decay("RMSprop's rho", rho);
    detail::check_positive("RMSprop's epsilon", epsilon);
  }

  template <class V>
  [[nodiscard]] TENON_KERNEL V update(V weight, V gradient, V rate, Pack<V, 1>& square) const {
    square[0] = V(rho) * square[0] + V(1 - rho) * gradient * gradient;
    return weight - rate * gradient / math::sqrt(square[0] + V(epsilon));
  }
};

/// The default rate is the paper's 1.0. Keras 3's 0.001 barely trains.
struct Adadelta {
  static constexpr std::string_view name = "Adadelta";
  static constexpr int slots = 2;

  double learning_rate = 1;
  float rho = 0.95F;
  float epsilon = 1e-7F;

  void validate() const {
    detail::check_decay("Adadelta's rho", rho);
    detail::check_positive("Adadelta's epsilon", epsilon);
  }

  template <class V>
  [[nodiscard]] TENON_KERNEL V update(V weight, V gradient, V rate, Pack<V, 2>& squares) const {
    squares[0] = V(rho) * squares[0] + V(1 - rho) * gradient * gradient;
    const V delta = math::sqrt((squares[1] + V(epsilon)) / (squares[0] + V(epsilon))) * gradient;
    squares[1] = V(rho) * squares[1] + V(1 - rho) * delta * delta;
    return weight - rate * delta;
  }
};

}  // namespace tenon
