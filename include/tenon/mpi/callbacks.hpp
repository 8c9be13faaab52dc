#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tenon/core/system/machine.hpp"
#include "tenon/mpi/world.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon::detail {

/// Gives rank 0's checkpoint, or its lack of one, to the others. They need not see its files.
TENON_COLD inline std::optional<Checkpoint> share_checkpoint(const Checkpoint* offered) {
  World& world = World::get();
  const std::size_t arrays = world
                                 .vote(Ballot{.occasion = Occasion::message,
                                              .elements = offered != nullptr ? offered->arrays.size() : 0})[0]
                                 .elements;
  if (arrays == 0) return std::nullopt;

  Checkpoint own = offered != nullptr ? *offered : Checkpoint{};
  own.origin = world.copy_of(own.origin);
  auto next = own.arrays.begin();
  for (std::size_t i = 0; i < arrays; ++i) {
    auto [name, array] = world.rank == 0 ? *next++ : decltype(own.arrays)::value_type{};
    world.vote(Ballot{Occasion::message});
    const std::string key = world.copy_of(name);
    world.broadcast(&array.dtype, sizeof array.dtype);
    array.shape = world.copy_of(std::move(array.shape));
    std::string bytes = within_memory("A rank's copy of " + key, array.size_bytes(), [&] {
      return world.rank == 0 ? array.bytes() : std::string(array.size_bytes(), '\0');
    });
    world.vote(Ballot{Occasion::message});
    world.broadcast(bytes.data(), bytes.size());
    if (world.rank > 0) own.arrays[key] = SavedArray::of(array.dtype, array.shape, std::move(bytes));
  }
  return own;
}

/// A callback that only rank 0 runs.
class OnFirstRank final : public Hooks {
 public:
  TENON_COLD OnFirstRank(const AnyCallback& callback, TrainingRun& run) : Hooks{"on_first_rank"} {
    if (World::get().rank == 0) {
      inner_ = callback.hooks(run);
      name = inner_->name;
    } else if (callback.catches_signals) {
      signals_.emplace();
    }
  }

  TENON_COLD void on_start(TrainingRun& run) override {
    const auto before = run.state.offered;
    inner_->on_start(run);
    auto shared = share_checkpoint(run.state.offered != before ? run.state.offered.get() : nullptr);
    if (shared && World::get().rank > 0) run.offer(std::move(*shared));
  }
  void state(const Keeper& keep) override { inner_->state(keep); }
  void on_train_begin(TrainingRun& run) override { inner_->on_train_begin(run); }
  void on_epoch_begin(TrainingRun& run) override { inner_->on_epoch_begin(run); }
  void on_step_end(TrainingRun& run) override { inner_->on_step_end(run); }
  void on_epoch_end(TrainingRun& run) override { inner_->on_epoch_end(run); }
  void on_train_end(TrainingRun& run) override { inner_->on_train_end(run); }
  void at_rest(TrainingRun& run) override { inner_->at_rest(run); }
  void on_failed_validation(TrainingRun& run) override { inner_->on_failed_validation(run); }

 private:
  std::unique_ptr<Hooks> inner_ = std::make_unique<Hooks>("idle");
  /// Holds a signal until the next vote takes it to rank 0.
  std::optional<SignalWatch> signals_;
};

/// Follows all other callbacks, and makes what any rank's have decided hold for all.
class Consensus final : public Hooks {
 public:
  Consensus() : Hooks{"another_rank"} {}

  TENON_COLD void on_train_begin(TrainingRun& run) override {
    const int ranks = World::get().ranks;
    if (run.state.step.passes == 0)
      run.note(text("Data parallel on ", ranks, ranks == 1 ? " rank" : " ranks"));
    settle(run);
  }
  void on_epoch_begin(TrainingRun& run) override { settle(run); }
  void on_step_end(TrainingRun& run) override { settle(run); }
  void on_epoch_end(TrainingRun& run) override { settle(run); }
  void on_train_end(TrainingRun& run) override { settle(run); }

 private:
  static void settle(TrainingRun& run) {
    double rate = NAN;
    for (const Ballot& ballot : World::get().vote(Ballot{.occasion = Occasion::callbacks,
                                                         .continues = !run.stopping(),
                                                         .new_rate = run.state.step.new_rate})) {
      if (!ballot.continues && !run.stopping()) run.stop();
      if (std::isnan(rate)) rate = ballot.new_rate;
    }
    if (!std::isnan(rate)) run.set_learning_rate(rate);
    run.state.step.new_rate = NAN;
  }
};

}  // namespace tenon::detail
