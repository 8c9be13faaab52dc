#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "tenon/compose/sequential.hpp"
#include "tenon/losses/loss.hpp"
#include "tenon/model/layer_probe.hpp"
#include "tenon/reference.hpp"

// Checks a layer's or a loss's gradients against finite differences, in double, on random data.

namespace tenon {

struct GradientCheckOptions {
  Seed seed{};
  /// The largest error that passes, relative to the largest gradient in the same tensor.
  double tolerance = 1e-5;
  /// A tensor with more elements than this is checked at this many, chosen at random.
  std::size_t probes = 100;
};

/// The element whose gradient is furthest off. True if even that is within the tolerance.
struct GradientCheck {
  bool passed = true;
  /// A weight such as "dense/kernel", or "input". `index` counts in row-major order.
  std::string tensor{};
  std::size_t index = 0;
  /// What backward gave, and what finite differences give.
  double analytic = 0;
  double numeric = 0;
  double error = 0;

  explicit operator bool() const { return passed; }

  friend std::ostream& operator<<(std::ostream& out, const GradientCheck& check) {
    return out << detail::text("gradient check ", check.passed ? "passed" : "failed", "; the worst is ",
                               check.tensor, '[', check.index, "], where backward gives ", check.analytic,
                               " and finite differences give ", check.numeric, " (error ", check.error, ')');
  }
};

namespace detail {

inline std::vector<double> uniform_values(Random random, Index count, double low, double high) {
  std::vector<double> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = low + (high - low) * random.uniform(i);
  return values;
}

/// Compares one tensor's gradient with the slopes of `objective`, which reads `values`.
inline void check_tensor(const NamedTensor<double>& gradient, std::vector<double>& values,
                         const std::function<double()>& objective, const GradientCheckOptions& options,
                         GradientCheck& worst) {
  // The floor is for gradients that are rightly zero, such as that of a bias before BatchNorm.
  double scale = 1e-3;
  for (const double value : gradient.values) scale = std::fmax(scale, std::abs(value));

  for (std::size_t probe = 0; probe < std::min(values.size(), options.probes); ++probe) {
    const std::size_t i =
        values.size() > options.probes ? Random{options.seed}.below(probe, values.size()) : probe;
    const double original = values[i];
    GradientCheck found{false, gradient.name, i, gradient.values[i]};
    // The shorter step is a second chance, in case the first crossed a kink such as ReLU's.
    for (double step = 1e-5; step > 1e-8 && !found.passed; step /= 100) {
      values[i] = original + step;
      const double above = objective();
      values[i] = original - step;
      found.numeric = (above - objective()) / (2 * step);
      found.error = std::abs(found.analytic - found.numeric) / scale;
      found.passed = found.error <= options.tolerance;
    }
    values[i] = original;
    if (!std::isnan(worst.error) && !(found.error < worst.error)) worst = found;
  }
}

/// The objective is a random weighting of the outputs, plus whatever the layer adds to the loss.
inline GradientCheck check_layer(const BoundLayer<Reference<double>>& layer, Index samples,
                                 const GradientCheckOptions& options) {
  const Random random = Random{options.seed}.fork(1);
  LayerProbe probe{layer, {}, /*gap=*/3, options.seed};

  // Initial weights of exactly 0 or 1 would hide a missing term or factor.
  Weights<double> point = probe.store->read(probe.store->data<double>());
  std::uint64_t draws = 0;
  for (auto& tensor : point) {
    for (double& value : tensor.values) value += 0.4 * random.uniform(draws++) - 0.2;
  }
  std::vector<double> input = uniform_values(random.fork(1), samples * layer.input_size, -1, 1);
  if (layer.counted.vocabulary > 0) {
    for (double& value : input) value = static_cast<double>(random.below(draws++, layer.counted.vocabulary));
  }
  const auto weighting =
      uniform_values(random.fork(2), samples * layer.output.rows * layer.output.cols, -1, 1);

  const auto objective = [&] {
    probe.store->replace(point);
    const std::vector<double> output = probe.forward(input);
    return std::inner_product(output.begin(), output.end(), weighting.begin(), probe.penalty());
  };
  objective();
  GradientCheck worst;
  for (const NamedTensor<double>& gradient : probe.backward(weighting)) {
    const auto weight = std::ranges::find(point, gradient.name, &NamedTensor<double>::name);
    check_tensor(gradient, weight != point.end() ? weight->values : input, objective, options, worst);
  }
  return worst;
}

}  // namespace detail

/// Checks `backward` against `forward` for the input and every trainable weight, with inputs in (-1, 1).
/// Memory that the layer's `needs` did not ask to keep is NaN in backward, so wrong `needs` fail too.
///
///     std::cout << check_gradients(MyLayer{}, Shape<5, 5, 3>{});
template <Layer L, int... Extents>
[[nodiscard]] GradientCheck check_gradients(const L& layer, Shape<Extents...> input,
                                            const GradientCheckOptions& options = {}) {
  using Output = OutputOf<Sequential<L>, Shape<Extents...>>;
  static_assert(detail::check_shapes<Output>());
  if constexpr (is_shape<Output>) {
    constexpr int samples = 3;
    return detail::check_layer({layer, input, Batch<samples>{}}, samples, options);
  } else {
    return {};
  }
}

/// Checks a loss on a network output of the given shape. Outputs and targets are in (0.1, 0.9), so they can
/// stand for probabilities; labels are random classes.
template <Loss L, int... Extents>
[[nodiscard]] GradientCheck check_gradients(const L& loss, Shape<Extents...> /*output*/,
                                            const GradientCheckOptions& options = {}) {
  using Element = typename L::Target::template Element<double>;
  constexpr bool labels = std::is_integral_v<Element>;
  constexpr Index rows = 3 * Shape<Extents...>::pixels;
  constexpr Index cols = Shape<Extents...>::channels;
  const Random random{options.seed};

  std::vector<double> output = detail::uniform_values(random.fork(1), rows * cols, 0.1, 0.9);
  const auto drawn = labels ? detail::uniform_values(random.fork(2), rows, 0, std::max<double>(cols, 2))
                            : detail::uniform_values(random.fork(2), rows * cols, 0.1, 0.9);
  const std::vector<Element> targets(drawn.begin(), drawn.end());
  const auto score = [&](double* gradient) {
    double total = 0;
    for (Index row = 0; row < rows; ++row) {
      total += loss(ScalarRow<double>{row, cols}, View<const double>{output.data(), rows, cols},
                    View<const Element>{targets.data(), rows, labels ? 1 : cols},
                    detail::LossGradient<double>{{gradient, rows, cols}, 1});
    }
    return total;
  };

  NamedTensor<double> gradient{"input", {rows, cols}, std::vector<double>(output.size(), NAN)};
  score(gradient.values.data());
  GradientCheck worst;
  detail::check_tensor(gradient, output, [&] { return score(nullptr); }, options, worst);
  return worst;
}

}  // namespace tenon
