#pragma once

#include <string_view>

#include "tenon/backend/kernels.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/run/step_state.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {
namespace detail {

template <class T>
struct PenaltyTerm {
  View<const T> values;
  Penalty penalty;

  template <class At>
  TENON_KERNEL ValueOf<At> operator()(At at) const {
    return penalty.value(at.load(values));
  }
};

struct AddToLoss {
  StepState* state;
  /// If given, the sum is divided by its number of samples.
  const BatchHeader* batch = nullptr;

  TENON_KERNEL void operator()(double sum) const {
    state->scores[0] += batch != nullptr ? sum / static_cast<double>(batch->samples) : sum;
  }
};

struct AddPenaltySlope {
  Penalty penalty;
  const BatchHeader* batch;

  template <class V>
  TENON_KERNEL V operator()(V dy, V y) const {
    return dy + penalty.slope(y) / V(static_cast<float>(batch->samples));
  }
};

}  // namespace detail

/// Passes its input on, and adds `l1 * sum(|x|) + l2 * sum(x^2)`, over the batch size, to the loss. After a
/// layer, it is that layer's `activity_regularizer` in Keras.
struct ActivityPenalty {
  static constexpr std::string_view name = "activity_penalty";
  static constexpr LayerTraits traits{.pixelwise = true};

  float l1 = 0;
  float l2 = 0;

  void validate() const {
    if (!(l1 >= 0 && l2 >= 0)) detail::fail("an ActivityPenalty must not be negative");
  }

  static constexpr auto output(auto input) { return input; }
  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.output = false, .view = true}; }

  template <class T, class S>
  void forward(auto pass, Tensor<const T, S> x, Tensor<T, S> y) const {
    if (pass.bindings.state != nullptr && !pass.bindings.recomputing) {
      pass.engine.sum(x.extent(), detail::PenaltyTerm<T>{x, {l1, l2}},
                      detail::AddToLoss{pass.bindings.state, pass.bindings.batch});
    }
    assign(pass.engine, y.view(), x.view());
  }

  void backward(auto pass, auto x, auto /*y*/, auto dy, auto dx) const {
    transform(pass.engine, detail::AddPenaltySlope{{l1, l2}, pass.bindings.batch}, dx.view(), dy.view(),
              x.view());
  }
};

}  // namespace tenon
