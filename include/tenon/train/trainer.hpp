#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "tenon/core/exclusive.hpp"
#include "tenon/model/model.hpp"
#include "tenon/train/feed.hpp"
#include "tenon/train/fit.hpp"
#include "tenon/train/stepper_core.hpp"
#include "tenon/train/summary.hpp"

namespace tenon {

/// Trains a model. All of its memory is allocated when it is made, and none after.
///
///     Trainer trainer{model, Batch<32>{}, Adam{}, CrossEntropy{}, Accuracy{}};
///
/// Metrics and the options in train/options.hpp follow the loss, in any order.
template <class M, int Capacity, Optimizer Rule, Loss LossFunction, class... Extras>
class Trainer {
  using Plan = detail::TrainingPlan<M, Capacity, Rule, LossFunction, Extras...>;
  using B = typename M::Policy;

 public:
  /// The trainer's one allocation. `threads` matters only on the CPU.
  static constexpr std::size_t arena_bytes(int threads) {
    return Plan::activations.end() + B::workspace_bytes(threads);
  }
  /// The whole run: the arena and the model's weights.
  static constexpr std::size_t memory_bytes(int threads) { return M::weight_bytes + arena_bytes(threads); }
  /// False if each layer is updated as soon as its gradient is ready.
  static constexpr bool retains_gradients = !Plan::eager;

  Trainer(M& model, Batch<Capacity> /*batch*/, const Rule& optimizer, const LossFunction& loss,
          const Extras&... extras) {
    detail::check_learning_rate(optimizer.learning_rate);
    if constexpr (requires { optimizer.validate(); }) optimizer.validate();
    if constexpr (requires { loss.validate(); }) loss.validate();
    if constexpr (requires { loss.ignore_label; }) {
      if (loss.ignore_label && !Plan::labels) detail::fail("ignore_label needs integer labels, not OneHot");
    }
    stepper_ = std::make_unique<detail::Stepper<Plan>>(model, optimizer, loss, extras...);
    core_ = std::make_shared<detail::StepperCore<Plan>>(*stepper_);
    peers().align(*core_);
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
    const detail::Exclusive call = exclusive();
    return peers().together([&] {
      stepper_->check_model();
      peers().align(*core_);
      auto supply = supply_of<true>(data, core_->passes);
      detail::Fit run{*core_, supply, peers().own(options), validations > 0};
      if constexpr (M::counts.mixes_samples) {
        run.refresh = [&](detail::Fit& within) {
          std::uint64_t passes = core_->passes;
          auto again = measuring_supply(data, passes, Measuring::to_refresh);
          within.read_for_statistics(again);
        };
      }
      (enlist(run, given), ...);
      peers().moderate(run);
      return run.run();
    });
  }

  /// The loss, penalties included, and the metrics over a data set, with no dropout and no class weights.
  template <class Data>
  Logs evaluate(Data&& data) {
    const detail::Exclusive call = exclusive();
    return peers().together([&] {
      std::uint64_t passes = 0;
      auto supply = supply_of<false>(data, passes);
      return detail::evaluate(*core_, supply, [] {});
    });
  }

  /// Sets BatchNorm's moving statistics to their means over a data set, with the weights as they are.
  template <class Data>
  void recalibrate(Data&& data) {
    static_assert(M::counts.mixes_samples,
                  "This network has no BatchNorm to recalibrate, or only frozen ones.");
    const detail::Exclusive call = exclusive();

    // The first batch replaces the statistics outright, so bad data after it must put them back.
    const detail::TrainerState state{*core_};
    const Checkpoint before = state.statistics().copy();
    ++stepper_->store->revision;
    try {
      peers().together([&] {
        std::uint64_t passes = 0;
        auto supply = measuring_supply(data, passes, Measuring::to_recalibrate);
        detail::evaluate(*core_, supply, [] {});
      });
    } catch (...) {
      state.set_statistics(before);
      throw;
    }
  }

  /// One step on one batch, for your own loop. On a GPU it returns without waiting for the step.
  /// With SampleWeights, the weights follow the target.
  template <class Input, class Target, class Weight = detail::Unweighted>
  void train_step(const Input& input, const Target& target, const Weight& weight = {}) {
    const detail::Exclusive call = exclusive();
    peers().together([&] {
      auto feed = make_feed<true>();
      feed.add(input, target, weight,
               [&](Index n) { return detail::text("step ", steps() + 1, ", sample ", n); });
      feed.flush();
    });
  }

  /// The loss of the latest step.
  [[nodiscard]] double last_loss() { return core_->checked_state().last_loss; }
  /// The means over the training steps since `reset_logs`, which `fit` calls before each epoch.
  [[nodiscard]] Logs logs() { return core_->logs(true); }
  void reset_logs() { core_->reset(true); }

  /// The latest step's gradients, with penalties and before clipping.
  [[nodiscard]] Weights<typename M::Scalar> gradients() const {
    static_assert(retains_gradients, "To read gradients, give the Trainer RetainGradients{}.");
    return stepper_->store->read(stepper_->template in<typename M::Scalar>(Plan::gradients), true);
  }

  [[nodiscard]] std::int64_t steps() const { return core_->steps; }
  [[nodiscard]] double learning_rate() const { return stepper_->read().learning_rate; }
  void set_learning_rate(double rate) { core_->set_learning_rate(rate); }

  /// The weights, the optimizer's state and the random state, for your own loop. `fit` takes ModelCheckpoint.
  [[nodiscard]] Checkpoint checkpoint() { return detail::TrainerState{*core_}.save(); }
  /// From any backend. A checkpoint of another network or optimizer throws, and changes nothing.
  void restore(const Checkpoint& from) {
    stepper_->check_model();
    detail::TrainerState{*core_}.restore(from);
  }

  /// What was really allocated, which is `arena_bytes` for this machine's threads.
  [[nodiscard]] std::size_t allocated_bytes() const { return stepper_->arena_bytes; }

  /// One line that names the device and the planned memory. `fit` prints it before the first epoch.
  [[nodiscard]] std::string describe() const { return detail::describe(*core_); }

  /// A table of the layers' shapes, parameters and memory.
  [[nodiscard]] std::string summary() const {
    return detail::summary_of<Plan>(stepper_->store->inventory, allocated_bytes());
  }

 private:
  [[nodiscard]] typename detail::PeersFor<Plan>::Type& peers() { return stepper_->peers(); }

  [[nodiscard]] detail::Exclusive exclusive() const {
    return {core_->caller, "Trainer", "It already uses all the threads of its backend"};
  }

  template <bool Training>
  auto make_feed(Index samples_seen = 0) {
    const auto run = [this](detail::Piece piece) {
      if (Training && piece.first) core_->notice_changed_weights();
      stepper_->template run<Training>(piece, Training ? steps() + 1 : 0);
      if (Training && piece.last) core_->count_step();
    };
    return detail::Feed<Plan, Training, decltype(run)>{*stepper_, run, samples_seen};
  }

  template <bool Training>
  auto supply_of(auto& data, std::uint64_t& passes) {
    return peers().supply(data, passes,
                          [this](Index samples_seen) { return make_feed<Training>(samples_seen); });
  }

  auto measuring_supply(auto& data, std::uint64_t& passes, Measuring purpose) {
    return peers().supply(data, passes, [this, purpose](Index samples_seen) {
      const auto run = [this, purpose](detail::Piece piece) { stepper_->calibrate(piece, purpose); };
      return detail::Feed<Plan, false, decltype(run)>{*stepper_, run, samples_seen};
    });
  }

  template <class Given>
  void enlist([[maybe_unused]] detail::Fit& run, [[maybe_unused]] Given& given) {
    if constexpr (detail::is_validation<std::remove_const_t<Given>>) {
      run.validate = [this, &given](detail::Fit& within) {
        std::uint64_t passes = 0;
        auto supply = supply_of<false>(given.data, passes);
        return within.read_validation(supply);
      };
    } else if constexpr (Callback<std::remove_const_t<Given>>) {
      run.add(peers().hooks(given, run));
    }
  }

  std::unique_ptr<detail::Stepper<Plan>> stepper_;
  std::shared_ptr<detail::StepperCore<Plan>> core_;
};

}  // namespace tenon
