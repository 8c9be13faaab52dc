#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tenon/graph/gradient_sinks.hpp"
#include "tenon/train/step/objective.hpp"
#include "tenon/train/step/step_control.hpp"
#include "tenon/train/step/training_step.hpp"
#include "tenon/train/step/update.hpp"

namespace tenon::detail {

/// The kernels of one plan's step, in the order that they run.
template <class Plan>
class PlannedStep final : public TrainingStep {
  using B = typename Plan::B;
  using T = typename Plan::T;
  using Strategy = typename Plan::Strategy;
  using Input = Tensor<const T, typename Plan::In>;
  using Output = Tensor<T, typename Plan::Out>;
  static constexpr Index trainable = Plan::spec.counts.trainable;

 public:
  template <class... Extras>
  TENON_COLD PlannedStep(const typename Plan::Model& model, const typename Plan::Optimizer& optimizer,
                         const typename Plan::Loss& loss, const Extras&... extras)
      : TrainingStep{Plan::spec, Plan::layout, model.store(), optimizer.learning_rate},
        net_{Strategy::prepare(without_last_layer<Plan::drops_last_layer>(model.net()))},
        objective_{loss, detail::metrics_among(extras...), detail::option_value(NoClassWeights{}, extras...)},
        schedule_{detail::option_value(Schedule{}, extras...)},
        clip_{detail::option_value(NoClip{}, extras...)},
        engine_{device_of<B>(*store), arena() + layout.end()},
        inbox_{engine_, in(layout.inbox), layout.slot_bytes()},
        updater_{optimizer, store->data<T>(), in<T>(layout.slots), trainable, state(), in<T>(layout.staging)},
        group_{detail::option_value(OneProcess{}, extras...), *this, model.policy(), engine_} {
    if constexpr (requires { loss.ignore_label; }) ignored_label = loss.ignore_label;
  }

  [[nodiscard]] EngineBase& engine() override { return engine_; }
  [[nodiscard]] ProcessGroup& group() override { return group_; }

  static void enable_evaluation(TrainingStep& step) {
    const Exclusive call = step.exclusive();
    step.evaluate = [](TrainingStep& self, Index samples, std::byte* batch) {
      static_cast<PlannedStep&>(self).evaluate_batch(samples, batch);
    };
  }

 private:
  void train(MicroBatch micro, std::byte* batch) override {
    if (micro.first) {
      engine_.for_each_index(1, BeginStep{state()});
      group_.remember_statistics();
      group_.begin_scores(true, micro.count == 0);
      if (micro.count == 0) commit(batch);
      if constexpr (Plan::layout.sums_gradients)
        fill_zero(engine_, View<T>{in<T>(Plan::layout.gradients), 1, trainable});
    }
    for_each_slice(micro.count, [&](Index first, Index count) {
      const Output y{in<T>(Plan::layout.output), count};
      const Output dy{in<T>(Plan::layout.output_gradient), count};
      forward(batch, first, count);
      engine_.announce();
      score(batch, first, y, dy);
      if (micro.last && first + count == micro.count) commit(batch);
      if (engine_.observer != nullptr) engine_.observer->end({"loss", true, dy.data, dy.extent(), dy.stride});
      net_.backward(training_pass(batch, first), input(batch, first, count), y.as_const(), dy,
                    Tensor<T, typename Plan::In>{});
    });
    if constexpr (!Plan::layout.eager) {
      if (micro.last) {
        group_.sum_gradients();
        group_.average_statistics(header(batch));
        apply_gradients(engine_, store->inventory.weights, in<T>(Plan::layout.gradients), updater_, clip_,
                        in<Norm>(Plan::layout.norm));
      }
    }
    if constexpr (Plan::layout.keeps_failed_batch) {
      engine_.for_each_index(1,
                             KeepFailedBatch{state(), reinterpret_cast<const std::uint64_t*>(batch),
                                             in<std::uint64_t>(Plan::layout.failed_batch),
                                             Plan::layout.slot_bytes() / sizeof(std::uint64_t), micro.count});
    }
  }

  void commit(std::byte* batch) {
    group_.sum_scores(true);
    add_weight_penalties<T>(engine_, *store, state());
    engine_.for_each_index(1, CommitStep<typename Plan::Optimizer, typename Plan::Decay>{
                                  state(), header(batch), updater_.optimizer, schedule_});
  }

  void evaluate_batch(Index samples, std::byte* batch) {
    engine_.for_each_index(1, BeginStep{state()});
    group_.begin_scores(false, samples == 0);
    for_each_slice(samples, [&](Index first, Index count) {
      const Output y{in<T>(Plan::layout.output), count};
      net_.forward(
          Strategy::Evaluation::pass(engine_, bindings(batch, first), in<T>(Plan::layout.activations)),
          input(batch, first, count), y);
      score(batch, first, y, {});
    });
    group_.sum_scores(false);
    add_weight_penalties<T>(engine_, *store, state());
    engine_.for_each_index(1, CommitEvaluation{state(), header(batch)});
  }

  void measure([[maybe_unused]] Measuring purpose, [[maybe_unused]] Index samples,
               [[maybe_unused]] std::byte* batch) override {
    if constexpr (Plan::spec.counts.mixes_samples) {
      engine_.for_each_index(1, BeginCalibration{state(), header(batch), purpose});
      group_.remember_statistics();
      if (samples > 0) forward(batch, 0, samples);
      group_.average_statistics(header(batch));
    }
  }

  /// Training and measuring share one copy of it.
  [[gnu::noinline]] void forward(std::byte* batch, Index first, Index count) {
    net_.forward(training_pass(batch, first), input(batch, first, count),
                 Output{in<T>(Plan::layout.output), count});
  }

  void score(std::byte* batch, Index first, View<T> y, View<T> dy) {
    objective_.score(engine_, arena(), batch, first, y, dy, [&] { group_.sum_pooled(); });
  }

  void score_confusion(Logs& logs) const override {
    std::size_t index = 0;
    objective_.metrics.each([&]<class Kind>([[maybe_unused]] const Kind& metric) {
      ++index;
      if constexpr (ConfusionMetric<Kind>) logs.values[index].second = metric.from(logs.confusion);
    });
  }

  [[nodiscard]] std::byte* open_slot() override { return inbox_.open(); }

  int send(Index samples) override {
    const int slot =
        inbox_.send(layout.inputs.offset + static_cast<std::size_t>(samples * Plan::In::size) * sizeof(T));
    const Input inputs = input(slot_at(slot), 0, samples);
    show_inputs<T>(engine_, {inputs.data, samples, Plan::In::size},
                   vocabulary_of<typename Plan::Model::Net>() > 0);
    return slot;
  }

  void replay(Job job, FunctionRef<void()> calls) override { engine_.replay(job, calls); }

  /// A budget may have the network take fewer samples at a time than were sent.
  static void for_each_slice(Index count, const auto& run) {
    constexpr Index slice = Strategy::slice;
    for (Index first = 0; first < count; first += slice) run(first, std::min(slice, count - first));
  }

  [[nodiscard]] StepState* state() const { return in<StepState>(Plan::layout.state); }
  [[nodiscard]] static const BatchHeader* header(std::byte* batch) {
    return Plan::layout.header.template in<BatchHeader>(batch);
  }
  [[nodiscard]] static Input input(std::byte* batch, Index first, Index count) {
    return {Plan::layout.inputs.template in<T>(batch) + first * Plan::In::size, count};
  }

  [[nodiscard]] Bindings<T> bindings(std::byte* batch, Index first) const {
    return {.weights = store->data<T>(),
            .entries = store->inventory.weights.data(),
            .state = state(),
            .batch = header(batch),
            .first_sample = first,
            .learned_statistics = Plan::spec.counts.mixes_samples
                                      ? in<std::uint8_t>(Plan::layout.learned_statistics)
                                      : nullptr};
  }

  [[nodiscard]] auto sink() const {
    if constexpr (Plan::layout.eager) {
      return updater_;
    } else if constexpr (Plan::layout.sums_gradients) {
      return Accumulator<T>{in<T>(Plan::layout.gradients), in<T>(Plan::layout.staging)};
    } else {
      return Retainer<T>{in<T>(Plan::layout.gradients)};
    }
  }

  [[nodiscard]] auto training_pass(std::byte* batch, Index first) {
    T* const activations = in<T>(Plan::layout.activations);
    if constexpr (Plan::parallel) {
      return Strategy::Training::pass(engine_, bindings(batch, first), activations, group_.watch(sink()));
    } else {
      return Strategy::Training::pass(engine_, bindings(batch, first), activations, sink());
    }
  }

  typename Strategy::Net net_;
  Objective<Plan> objective_;
  typename Plan::Decay schedule_;
  typename Plan::Clip clip_;
  typename B::Engine engine_;
  typename B::Inbox inbox_;
  Updater<T, typename Plan::Optimizer> updater_;
  typename Plan::Group group_;
};

}  // namespace tenon::detail
