#pragma once

#include <type_traits>

#include "tenon/losses/regression.hpp"
#include "tenon/model/batch.hpp"
#include "tenon/optimizers/optimizers.hpp"

// A Trainer's arguments in the wrong order would be many lines of failed deduction. So they still deduce a
// Trainer, whose constructor then gives one error.

namespace tenon::detail {

template <class T>
inline constexpr int capacity_of = 0;
template <int Samples>
inline constexpr int capacity_of<Batch<Samples>> = Samples;

template <class... Arguments>
inline constexpr bool in_order = false;
template <int Samples, Optimizer Rule, Loss LossFunction, class... Extras>
inline constexpr bool in_order<Batch<Samples>, Rule, LossFunction, Extras...> = true;

/// The optimizer and the loss, wherever they stand.
template <class Rule = SGD, class LossFunction = MeanSquaredError>
struct FoundArguments {
  using FoundRule = Rule;
  using FoundLoss = LossFunction;

  template <class Next>
  auto operator+(std::type_identity<Next> /*next*/) const
      -> FoundArguments<std::conditional_t<Optimizer<Next>, Next, Rule>,
                        std::conditional_t<Loss<Next>, Next, LossFunction>>;
};

template <class... Arguments>
using FoundAmong = decltype((FoundArguments<>{} + ... + std::type_identity<Arguments>{}));

template <class... Arguments>
consteval bool explain_order() {
  constexpr bool has_batch = (0 + ... + capacity_of<Arguments>) > 0;
  constexpr bool has_optimizer = (Optimizer<Arguments> || ...);
  constexpr bool has_loss = (Loss<Arguments> || ...);
  static_assert(has_batch,
                "A Trainer needs the size of its batches. Write Trainer{model, Batch<32>{}, optimizer, loss, "
                "metrics...}.");
  static_assert(!has_batch || has_optimizer,
                "A Trainer needs an optimizer, such as Adam{}. One of your own has `slots`, `learning_rate` "
                "and `V update(weight, gradient, rate, slots) const`.");
  static_assert(!has_batch || !has_optimizer || has_loss,
                "A Trainer needs a loss, such as CrossEntropy{}. One of your own has a `Target` and `T "
                "operator()(row, y, target, gradient) const`.");
  static_assert(!has_batch || !has_optimizer || !has_loss,
                "A Trainer takes the Batch, the optimizer and then the loss. Write Trainer{model, "
                "Batch<32>{}, Adam{}, CrossEntropy{}, metrics...}.");
  return true;
}

}  // namespace tenon::detail
