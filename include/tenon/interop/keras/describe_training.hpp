#pragma once

#include <utility>

#include "tenon/interop/keras/describe_layer.hpp"
#include "tenon/interop/keras/description.hpp"

// Each of Tenon's optimizers and losses as Keras would configure it.

namespace tenon::detail::keras {

inline Description compiled(const SGD& o) { return {"SGD", {{"learning_rate", o.learning_rate}}}; }
inline Description compiled(const MomentumSGD& o) {
  return {"SGD", {{"learning_rate", o.learning_rate}, {"momentum", o.momentum}, {"nesterov", o.nesterov}}};
}
inline Description compiled(const Adam& o) {
  return {"Adam",
          {{"learning_rate", o.learning_rate},
           {"beta_1", o.beta_1},
           {"beta_2", o.beta_2},
           {"epsilon", o.epsilon}}};
}
inline Description compiled(const AdamW& o) {
  Settings settings = compiled(o.adam()).settings;
  append(settings, {{"weight_decay", o.weight_decay}});
  return {"AdamW", std::move(settings)};
}
template <OneOf<RMSprop, Adadelta> Rule>
Description compiled(const Rule& o) {
  return {Rule::name, {{"learning_rate", o.learning_rate}, {"rho", o.rho}, {"epsilon", o.epsilon}}};
}

inline Description compiled(const MeanSquaredError& /*given*/) { return {"MeanSquaredError"}; }
inline Description compiled(const MeanAbsoluteError& /*given*/) { return {"MeanAbsoluteError"}; }
inline Description compiled(const Dice& /*given*/) { return {"Dice"}; }
inline Description compiled(const Huber& given) { return {"Huber", {{"delta", given.delta}}}; }
template <class... Options>
Description compiled(const BinaryCrossEntropy<Options...>& given) {
  return {"BinaryCrossentropy", {{"from_logits", !given.traits.replaces_last_layer}}};
}
template <class... Options>
Description compiled(const CrossEntropy<Options...>& given) {
  Settings settings{{"from_logits", !given.traits.replaces_last_layer}};
  if (given.ignore_label) append(settings, {{"ignore_class", *given.ignore_label}});
  return {has_option<OneHot, Options...> ? "CategoricalCrossentropy" : "SparseCategoricalCrossentropy",
          std::move(settings)};
}

}  // namespace tenon::detail::keras
