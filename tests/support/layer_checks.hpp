#pragma once

#include <string_view>

#include "support/backend.hpp"
#include "support/tensors.hpp"
#include "tenon/model/layer_probe.hpp"
#include "tenon/reference.hpp"

namespace tenon::test {

using Oracle = Reference<double>;

/// A layer with an input shape, on the oracle and on the backend under test.
struct LayerCase {
  template <class L, class In, int Capacity = 37>
  LayerCase(const L& layer, In input, Batch<Capacity> batch = {})
      : oracle{layer, input, batch}, tested{layer, input, batch} {}

  detail::BoundLayer<Oracle> oracle;
  detail::BoundLayer<Tested> tested;

  /// From the formula weights: what the layer makes of some inputs in training, on the backend under test.
  [[nodiscard]] Numbers forward(const Numbers& input) const;
  /// Everything that the backend under test gives for a few samples.
  [[nodiscard]] Tensors trace() const;
};

/// Checks the backend against the oracle for each policy, on short and full batches and on dense and strided
/// outputs. The inputs lie within 1 of `centre`.
void check_against_oracle(const LayerCase& layer, double centre = 0, double tolerance = 2e-5);

/// The same, and checks the layer's gradients against finite differences.
void check_layer(const LayerCase& layer);

/// The same, and checks both against the Keras fixture of this name.
void check_layer(std::string_view name, const LayerCase& layer);

}  // namespace tenon::test
