#include "support/layer_checks.hpp"

#include <set>

#include "support/backend.hpp"
#include "tenon/gradient_check.hpp"

namespace tenon::test {
namespace {

constexpr double keras_tolerance = 2e-5;
constexpr Index keras_samples = 3;

template <class B>
void load_formula_weights(detail::LayerProbe<B>& probe) {
  probe.store->replace(
      formula_weights(widened(probe.store->read(probe.store->template data<typename B::Scalar>()))));
}

/// Everything that a prediction, and then a training pass, give.
template <class B>
Tensors trace_of(const detail::BoundLayer<B>& layer, const B& policy, Index samples, Index gap,
                 double centre = 0) {
  detail::LayerProbe<B> probe{layer, policy, gap};
  load_formula_weights(probe);
  const Index inputs = samples * layer.input_size;
  Numbers input = layer.counted.vocabulary > 0 ? whole_noise("input", inputs, layer.counted.vocabulary)
                                               : noise("input", inputs);
  for (double& value : input) value = static_cast<float>(value + centre);
  auto shape = layer.output_shape;
  shape.insert(shape.begin(), static_cast<std::size_t>(samples));

  Tensors all{{"prediction", shape, probe.predict(input)}, {"output", shape, probe.forward(input)}};
  const Numbers output_gradient = noise("output", std::ssize(all.back().values));
  append(all, probe.backward(output_gradient), ":gradient");
  if (probe.penalty() != 0) all.push_back({"penalty", {}, {probe.penalty()}});

  const Tensors after = widened(probe.store->read(probe.store->template data<typename B::Scalar>()));
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!layer.inventory.weights[i].declared.trainable) all.push_back(after[i]);
  }
  return all;
}

}  // namespace

Numbers LayerCase::forward(const Numbers& input) const {
  detail::LayerProbe<Tested> probe{tested, policies().back(), 0};
  load_formula_weights(probe);
  return probe.forward(input);
}

Tensors LayerCase::trace() const { return trace_of(tested, policies().back(), keras_samples, 0); }

void check_against_oracle(const LayerCase& layer, double centre, double tolerance) {
  for (const Index samples : std::set{Index{1}, layer.tested.capacity}) {
    const Tensors expected = trace_of(layer.oracle, {}, samples, 0, centre);
    int number = 0;
    for (const Tested& policy : policies()) {
      for (const Index gap : {0, 3}) {
        INFO("policy ", number, ", ", samples, " samples, gap ", gap);
        check_close(trace_of(layer.tested, policy, samples, gap, centre), expected, tolerance);
      }
      ++number;
    }
  }
}

void check_layer(const LayerCase& layer) {
  const GradientCheck check = detail::check_layer(layer.oracle, 2, {.probes = 24});
  CHECK_MESSAGE(check.passed, check);
  check_against_oracle(layer);
}

void check_layer(std::string_view name, const LayerCase& layer) {
  INFO(name);
  check_against_keras(name, trace_of(layer.oracle, {}, keras_samples, 0), keras_tolerance);
  check_against_keras(name, layer.trace(), keras_tolerance);
  check_layer(layer);
}

}  // namespace tenon::test
