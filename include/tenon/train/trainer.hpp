#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "tenon/model/model.hpp"
#include "tenon/train/batches/array_samples.hpp"
#include "tenon/train/batches/data_checks.hpp"
#include "tenon/train/loops.hpp"
#include "tenon/train/step/planned_step.hpp"
#include "tenon/train/trainer_arguments.hpp"
#include "tenon/train/trainer_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {

/// Trains a model. All of its memory is allocated when it is made, and none after.
///
///     Trainer trainer{model, Batch<32>{}, Adam{}, CrossEntropy{}, Accuracy{}};
///
/// Metrics and the options in train/options.hpp follow the loss, in any order.
template <class M, int Capacity, Optimizer Rule, Loss LossFunction, class... Extras>
class Trainer {
  using Plan = detail::TrainingPlan<M, Capacity, Rule, LossFunction, Extras...>;
  using Step = detail::PlannedStep<Plan>;

 public:
  /// The trainer's one allocation. `threads` matters only on the CPU.
  static constexpr std::size_t arena_bytes(int threads) {
    return Plan::layout.end() + M::Policy::workspace_bytes(threads);
  }
  /// The whole run: the arena and the model's weights.
  static constexpr std::size_t memory_bytes(int threads) { return M::weight_bytes + arena_bytes(threads); }
  /// False if each layer is updated as soon as its gradient is ready.
  static constexpr bool retains_gradients = !Plan::layout.eager;

  TENON_COLD Trainer(M& model, Batch<Capacity> /*batch*/, const Rule& optimizer, const LossFunction& loss,
                     const Extras&... extras) {
    Plan::check();
    detail::check_learning_rate(optimizer.learning_rate);
    detail::validate(optimizer);
    detail::validate(loss);
    (detail::validate(extras), ...);
    if constexpr (requires { loss.ignore_label; }) {
      if (loss.ignore_label && !Plan::labels) detail::fail("ignore_label needs integer labels, not OneHot");
    }
    step_.reset(new Step{model, optimizer, loss, extras...});
    step_->group().align();
  }

  template <class... Arguments>
    requires(!detail::in_order<Arguments...> && sizeof...(Arguments) > 0)
  Trainer(M& /*model*/, const Arguments&... /*arguments*/) {
    static_assert(detail::explain_order<Arguments...>());
  }

  /// Trains on a range of samples or batches, shuffled if it has random access. Another call carries on. A
  /// Validation and any callbacks follow the options, in any order.
  template <class Data, class... Given>
  History fit(Data&& data, const FitOptions& options = {}, Given&&... given) {
    constexpr int validations = (0 + ... + int{detail::is_validation<std::remove_cvref_t<Given>>});
    static_assert(
        validations <= 1 &&
            (validations + ... + int{Callback<std::remove_cvref_t<Given>>}) == sizeof...(Given),
        "After its options, fit takes at most one Validation, and callbacks: functions of a "
        "TrainingRun&, or structs with on_train_begin, on_epoch_begin, on_step_end, on_epoch_end or "
        "on_train_end.");
    return detail::fit(*step_, refer_to<true>(data), options, {extra(as_object(given))...},
                       detail::optimised);
  }

  /// The same, on an array of inputs and an array of targets. Their first axis counts the samples.
  template <detail::SampleArray X, detail::SampleArray Y, class... Given>
  History fit(const X& x, const Y& y, const FitOptions& options = {}, Given&&... given) {
    return fit(detail::array_samples(Plan::spec, x, y), options, std::forward<Given>(given)...);
  }

  /// The loss, penalties included, and the metrics over a data set, with no dropout and no class weights.
  template <class Data>
  Logs evaluate(Data&& data) {
    Step::enable_evaluation(*step_);
    return detail::evaluate(*step_, refer_to<false>(data));
  }
  template <detail::SampleArray X, detail::SampleArray Y>
  Logs evaluate(const X& x, const Y& y) {
    return evaluate(detail::array_samples(Plan::spec, x, y));
  }

  /// Sets BatchNorm's moving statistics to their means over a data set, with the weights as they are.
  template <class Data>
  void recalibrate(Data&& data) {
    static_assert(M::counts.mixes_samples,
                  "This network has no BatchNorm to recalibrate, or only frozen ones.");
    detail::recalibrate(*step_, refer_to<false>(data));
  }

  /// One step on one batch, for your own loop. On a GPU it returns without waiting for the step.
  /// With SampleWeights, the weights follow the target.
  template <class Input, class Target, class Weight = detail::Unweighted>
  void train_step(const Input& input, const Target& target, const Weight& weight = {}) {
    static_assert(decltype(detail::CheckParts<Plan, true>{}(input, target, weight))::value);
    detail::use_parts(input, target, weight, {},
                      [this](const detail::AnyElement& element) { detail::train_step(*step_, element); });
  }

  /// The loss of the latest step.
  [[nodiscard]] double last_loss() { return step_->checked_state().last_loss; }
  /// The means over the training steps since `reset_logs`, which `fit` calls before each epoch.
  [[nodiscard]] Logs logs() { return step_->logs(true); }
  void reset_logs() { step_->reset(true); }

  /// The latest step's gradients, with penalties and before clipping.
  [[nodiscard]] Weights<typename M::Scalar> gradients() const {
    static_assert(retains_gradients, "To read gradients, give the Trainer RetainGradients{}.");
    return step_->store->read(step_->in<typename M::Scalar>(Plan::layout.gradients), true);
  }

  [[nodiscard]] std::int64_t steps() const { return step_->steps; }
  [[nodiscard]] double learning_rate() const { return step_->read().learning_rate; }
  void set_learning_rate(double rate) { step_->set_learning_rate(rate); }

  /// The weights, the optimizer's state and the random state, for your own loop. `fit` takes ModelCheckpoint.
  [[nodiscard]] Checkpoint checkpoint() { return detail::save_trainer(*step_); }
  /// From any backend. A checkpoint of another network or optimizer throws, and changes nothing.
  void restore(const Checkpoint& from) {
    step_->check_model();
    detail::restore_trainer(*step_, from);
  }

  /// What was really allocated, which is `arena_bytes` for this machine's threads.
  [[nodiscard]] std::size_t allocated_bytes() const { return step_->arena_bytes(); }
  /// One line that names the device and the planned memory. `fit` prints it before the first epoch.
  [[nodiscard]] std::string describe() const { return step_->describe(); }
  /// A table of the layers' shapes, parameters and memory.
  [[nodiscard]] std::string summary() const { return step_->summary(); }

 private:
  template <bool Training, class Data>
  static detail::DataRef refer_to(Data& data) {
    static_assert(detail::CheckElements<Plan, Training, Data>::value);
    return {std::type_identity<typename Plan::Group>{}, data};
  }

  /// Turns `Validation{x, y}` into `Validation{data}`, and a function into a pointer. All else stays as it
  /// is.
  template <class Given>
  static decltype(auto) as_object(Given& given) {
    if constexpr (detail::is_validation<std::remove_const_t<Given>> && requires { given.y; }) {
      return Validation{detail::array_samples(Plan::spec, given.x, given.y)};
    } else if constexpr (std::is_function_v<Given>) {
      return &given;
    } else {
      return (given);
    }
  }

  template <class Given>
  detail::FitExtra extra([[maybe_unused]] Given&& given) {
    if constexpr (detail::is_validation<std::remove_cvref_t<Given>>) {
      Step::enable_evaluation(*step_);
      return {.validation = refer_to<false>(given.data)};
    } else if constexpr (Callback<std::remove_cvref_t<Given>>) {
      return {.callback = detail::AnyCallback{std::addressof(given)}};
    } else {
      return {};
    }
  }

  std::unique_ptr<detail::TrainingStep> step_;
};

template <class M, class... Arguments>
  requires(!detail::in_order<Arguments...> && sizeof...(Arguments) > 0)
Trainer(M&, Arguments...) -> Trainer<M, 1, typename detail::FoundAmong<Arguments...>::FoundRule,
                                     typename detail::FoundAmong<Arguments...>::FoundLoss>;

}  // namespace tenon
