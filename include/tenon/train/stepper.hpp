#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "tenon/core/logs.hpp"
#include "tenon/model/weight_store.hpp"
#include "tenon/train/alone.hpp"
#include "tenon/train/step/objective.hpp"
#include "tenon/train/step/step_control.hpp"
#include "tenon/train/training_plan.hpp"

namespace tenon::detail {

/// Up to `capacity` samples of one step. A step is one piece unless gradients are accumulated.
struct Piece {
  Index count = 0;
  bool first = true;
  bool last = true;
};

/// Owns a training run's arena, and runs the staged batch through one step on the device.
template <class Plan>
class Stepper {
  using B = typename Plan::B;
  using T = typename Plan::T;
  using Input = Tensor<const T, typename Plan::In>;
  using Output = Tensor<T, typename Plan::Out>;

 public:
  template <class... Extras>
  Stepper(const typename Plan::Model& model, const typename Plan::Optimizer& optimizer,
          const typename Plan::Loss& loss, const Extras&... extras)
      : store{model.store()},
        objective{loss, detail::metrics_among(extras...), detail::option_value(NoClassWeights{}, extras...)},
        schedule{detail::option_value(Schedule{}, extras...)},
        arena_bytes{checked_arena_bytes(store->device)},
        net_{Plan::trained_part(model.net())},
        clip_{detail::option_value(NoClip{}, extras...)},
        arena_{allocate_for("Training", store->device, arena_bytes, store->inventory, Plan::costs)},
        engine_{store->device, arena_.data() + Plan::activations.end()},
        inbox_{engine_, arena_.data(), Plan::slot_bytes},
        updater_{optimizer,       store->data(), in<T>(Plan::slots),
                 Plan::trainable, state(),       in<T>(Plan::staging)},
        peers_{detail::option_value(OneProcess{}, extras...), *store, engine_, arena_.data()} {
    (validate(extras), ...);
    StepState initial;
    initial.learning_rate = optimizer.learning_rate;
    initial.seed = Random{store->seed}.fork(1);
    write(initial);
  }

  [[nodiscard]] const auto& engine() const { return engine_; }
  [[nodiscard]] auto& peers() { return peers_; }

  /// Host memory for the next piece, laid out as a slot of the inbox.
  [[nodiscard]] std::byte* open() {
    check_model();
    return inbox_.open();
  }

  /// Sends what was written there, and trains on it or evaluates it.
  template <bool Training>
  void run(Piece piece, std::int64_t step) {
    submit(piece, Training ? 1 : 0, step, [&](std::byte* batch) {
      if constexpr (Training) {
        latest_count_ = piece.count;
        train(piece, batch);
      } else {
        evaluate(piece.count, batch);
      }
    });
  }

  /// The same, but only to re-estimate the layers' statistics.
  void calibrate(Piece piece, Measuring purpose) {
    submit(piece, purpose == Measuring::to_refresh ? 3 : 2, 0, [&](std::byte* batch) {
      engine_.for_each_index(1, BeginCalibration{state(), bindings(batch).batch, purpose});
      peers_.remember_statistics();
      if (piece.count > 0) {
        net_.forward(training_pass(batch, 0), input(batch, 0, piece.count),
                     Output{in<T>(Plan::output), piece.count});
      }
      peers_.average_statistics(bindings(batch).batch);
    });
  }

  void observe(Observer* observer) { engine_.observer = observer; }

  /// As a piece that neither begins nor ends a step, so that it counts for nothing.
  void repeat_failed_batch() {
    const Index count = Plan::keeps_failed_batch ? read().failed_samples : latest_count_;
    train({count, false, false}, in<std::byte>(Plan::keeps_failed_batch ? Plan::failed_batch : Plan::inbox));
  }

  [[nodiscard]] StepState read() const {
    StepState copy;
    store->device.copy(&copy, state(), sizeof copy);
    return copy;
  }
  void write(const StepState& replacement) { store->device.copy(state(), &replacement, sizeof replacement); }

  template <class U>
  [[nodiscard]] U* in(Region region) const {
    return region.in<U>(arena_.data());
  }

  [[nodiscard]] std::uint8_t* learned_statistics() const {
    return Plan::learned_statistics.bytes > 0 ? in<std::uint8_t>(Plan::learned_statistics) : nullptr;
  }

  void check_model() const {
    if (store->abandoned)
      fail(
          "this Trainer's Model has since been replaced or destroyed, so nobody holds the weights that it "
          "trains. Make a new Trainer");
  }

  const std::shared_ptr<WeightStore<B>> store;
  const Objective<Plan> objective;
  const typename Plan::Decay schedule;
  const std::size_t arena_bytes;

 private:
  void submit(Piece piece, int purpose, std::int64_t step, const auto& calls) {
    const int slot =
        inbox_.send(Plan::inputs.offset + static_cast<std::size_t>(piece.count * Plan::In::size) * sizeof(T));
    const Index key =
        (((piece.count * B::inbox_slots + slot) * 4 + purpose) * 2 + piece.first) * 2 + piece.last;
    std::byte* const batch = arena_.data() + slot * Plan::slot_bytes;
    show_inputs<T>(engine_, {input(batch, 0, piece.count).data, piece.count, Plan::In::size},
                   Plan::Model::counts.vocabulary > 0);
    const auto job = [&] { calls(batch); };
    // An observer waits for the device between layers, which no recording can do. It sees only training.
    Observer* const observer = engine_.observer;
    if (observer != nullptr && step > 0) return job();
    engine_.observer = nullptr;
    engine_.replay(Job{peers_.job_key(static_cast<std::uint64_t>(key)), step}, job);
    engine_.observer = observer;
  }

  static void validate([[maybe_unused]] const auto& option) {
    if constexpr (requires { option.validate(); }) option.validate();
  }

  static std::size_t checked_arena_bytes(const typename B::Device& device) {
    const std::size_t bytes = Plan::activations.end() + device.workspace_bytes();
    if constexpr (requires { Plan::Budget::bytes; }) {
      if (Plan::Model::weight_bytes + bytes > Plan::Budget::bytes) {
        fail("the MemoryBudget allows for ", Plan::Budget::threads, " threads, and is too small on ",
             device.describe(), ". Use fewer threads, or write MemoryBudget<bytes, threads>.");
      }
    }
    return bytes;
  }

  [[nodiscard]] StepState* state() const { return in<StepState>(Plan::state); }
  [[nodiscard]] Bindings<T> bindings(std::byte* batch, Index first = 0) const {
    return {.weights = store->data(),
            .entries = store->inventory.weights.data(),
            .state = state(),
            .batch = Plan::header.template in<BatchHeader>(batch),
            .first_sample = first,
            .learned_statistics = learned_statistics()};
  }

  [[nodiscard]] auto sink() const {
    if constexpr (Plan::eager) {
      return updater_;
    } else if constexpr (Plan::sums_gradients) {
      return Accumulator<T>{in<T>(Plan::gradients), in<T>(Plan::staging)};
    } else {
      return Retainer<T>{in<T>(Plan::gradients)};
    }
  }

  /// A budget may have the network take fewer samples at a time than were sent.
  static void for_each_slice(Index count, const auto& run) {
    for (Index first = 0; first < count; first += Plan::piece)
      run(first, std::min(Plan::piece, count - first));
  }

  [[nodiscard]] auto training_pass(std::byte* batch, Index first) {
    return Plan::Training::pass(engine_, bindings(batch, first), in<T>(Plan::activations),
                                peers_.watch(sink()));
  }
  [[nodiscard]] static Input input(std::byte* batch, Index first, Index count) {
    return {Plan::inputs.template in<T>(batch) + first * Plan::In::size, count};
  }

  [[gnu::noinline]] void train(Piece piece, std::byte* batch) {
    if (piece.first) {
      engine_.for_each_index(1, BeginStep{state()});
      peers_.remember_statistics();
      peers_.begin_scores(true, piece.count == 0);
      if (piece.count == 0) commit(batch);
      if constexpr (Plan::sums_gradients)
        fill_zero(engine_, View<T>{in<T>(Plan::gradients), 1, Plan::trainable});
    }
    for_each_slice(piece.count, [&](Index first, Index count) {
      const auto pass = training_pass(batch, first);
      const Output y{in<T>(Plan::output), count};
      const Output dy{in<T>(Plan::output_gradient), count};
      net_.forward(pass, input(batch, first, count), y);
      engine_.announce();
      score(batch, first, y, dy);
      if (piece.last && first + count == piece.count) commit(batch);
      if (engine_.observer != nullptr) engine_.observer->end({"loss", true, dy.data, dy.extent(), dy.stride});
      net_.backward(pass, input(batch, first, count), y.as_const(), dy, Tensor<T, typename Plan::In>{});
    });
    if constexpr (!Plan::eager) {
      if (piece.last) {
        peers_.sum_gradients();
        peers_.average_statistics(bindings(batch).batch);
        apply_gradients(engine_, store->inventory.weights, in<T>(Plan::gradients), updater_, clip_,
                        in<Norm>(Plan::norm));
      }
    }
    if constexpr (Plan::keeps_failed_batch) {
      engine_.for_each_index(1, KeepFailedBatch{state(), reinterpret_cast<const std::uint64_t*>(batch),
                                                in<std::uint64_t>(Plan::failed_batch),
                                                Plan::slot_bytes / sizeof(std::uint64_t), piece.count});
    }
  }

  void commit(std::byte* batch) {
    peers_.sum_scores(true);
    add_weight_penalties(engine_, *store, state());
    engine_.for_each_index(1, CommitStep<typename Plan::Optimizer, typename Plan::Decay>{
                                  state(), bindings(batch).batch, updater_.optimizer, schedule});
  }

  void evaluate(Index samples, std::byte* batch) {
    engine_.for_each_index(1, BeginStep{state()});
    peers_.begin_scores(false, samples == 0);
    for_each_slice(samples, [&](Index first, Index count) {
      const Output y{in<T>(Plan::output), count};
      net_.forward(Plan::Evaluation::pass(engine_, bindings(batch, first), in<T>(Plan::activations)),
                   input(batch, first, count), y);
      score(batch, first, y, {});
    });
    peers_.sum_scores(false);
    add_weight_penalties(engine_, *store, state());
    engine_.for_each_index(1, CommitEvaluation{state(), bindings(batch).batch});
  }

  void score(std::byte* batch, Index first, View<T> y, View<T> dy) {
    objective.score(engine_, arena_.data(), batch, first, y, dy, [&] { peers_.sum_pooled(); });
  }

  typename Plan::Net net_;
  typename Plan::Clip clip_;
  typename B::Device::Buffer arena_;
  typename B::Engine engine_;
  typename B::Inbox inbox_;
  Updater<T, typename Plan::Optimizer> updater_;
  typename PeersFor<Plan>::Type peers_;
  Index latest_count_ = 0;
};

}  // namespace tenon::detail
