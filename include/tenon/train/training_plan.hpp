#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tenon/train/step/budget.hpp"
#include "tenon/train/step/update.hpp"
#include "tenon/train/training_setup.hpp"

namespace tenon::detail {

/// The arena up to the activations. `Splits` if a batch goes through the network in several pieces.
template <class Setup, bool Splits>
struct TrainingLayout : Setup {
  using T = typename Setup::T;
  using B = typename Setup::B;

  static constexpr bool sums_gradients = Splits || Setup::accumulates;
  static constexpr bool eager = std::is_same_v<typename Setup::Gradients, EagerUpdates> ||
                                (std::is_same_v<typename Setup::Gradients, AnyGradients> &&
                                 B::prefers_eager_updates && !Setup::clips && !Setup::parallel && !Splits);

  static constexpr Index trainable = Setup::Model::counts.trainable;

  static constexpr Index confusion_size = Setup::tallies ? Index{Setup::classes} * Setup::classes : 0;

  static constexpr Region inbox = Region{}.then<std::byte>(Setup::slot_bytes * B::inbox_slots);
  /// By the time that a failure is seen, its batch may have left the inbox. Then it is kept here.
  static constexpr bool keeps_failed_batch = B::asynchronous || Setup::accumulates;
  static constexpr Region failed_batch = inbox.then<std::byte>(keeps_failed_batch ? Setup::slot_bytes : 0);
  static constexpr Region state = failed_batch.then<StepState>(1);
  static constexpr Region norm = state.then<Norm>(1);
  static constexpr Region learned_statistics =
      norm.then<std::uint8_t>(Setup::Model::counts.mixes_samples ? Setup::Model::counts.layers : 0);
  static constexpr Region confusion = learned_statistics.then<std::uint64_t>(2 * confusion_size);
  static constexpr Region slots = confusion.then<T>(Setup::Optimizer::slots * trainable);
  static constexpr Region gradients = slots.then<T>(eager ? 0 : trainable);
  static constexpr Region old_statistics =
      gradients.then<T>(Setup::parallel ? Setup::Model::counts.fixed : 0);
  static constexpr Region staging = old_statistics.then<T>(
      B::stages_results && (eager || sums_gradients) ? Setup::Model::counts.largest_trainable : 0);

  /// The regions whose size follows the piece.
  struct Rest {
    Region output;
    Region output_gradient;
    Region probabilities;
  };
  static constexpr Rest rest(Index piece) {
    const Region output = staging.then<T>(piece * Setup::Out::size);
    const Region gradient = output.then<T>(piece * Setup::Out::size);
    return {output, gradient, gradient.then<T>(Setup::needs_probabilities ? piece * Setup::Out::size : 0)};
  }
};

/// What a budget must cover besides the activations, and what that leaves for them.
template <class Setup>
struct BudgetRoom {
  using Budget = typename Setup::Budget;

  static constexpr std::size_t committed(Index piece) {
    const Region last = piece < Setup::capacity ? TrainingLayout<Setup, true>::rest(piece).probabilities
                                                : TrainingLayout<Setup, false>::rest(piece).probabilities;
    return Setup::Model::weight_bytes + last.end() + Setup::B::workspace_bytes(Budget::threads);
  }
  static constexpr Index scalars(Index piece) {
    return (static_cast<Index>(Budget::bytes) - static_cast<Index>(committed(piece))) /
           Index{sizeof(typename Setup::T)};
  }
};

template <class Setup>
constexpr auto strategy_for() {
  using Net = decltype(Setup::trained_part({}));
  using B = typename Setup::B;
  if constexpr (std::is_same_v<typename Setup::Budget, NoBudget> || !Setup::Model::fits) {
    return Strategy<Net, B, Setup::capacity>{};
  } else {
    using Room = BudgetRoom<Setup>;
    constexpr bool may_split = !Setup::Model::counts.mixes_samples && !Setup::pools_batch &&
                               !std::is_same_v<typename Setup::Gradients, EagerUpdates>;
    using Chosen = decltype(choose_strategy<Net, B, Room, Setup::capacity, may_split>());
    constexpr std::size_t needed =
        Room::committed(Chosen::piece) + Chosen::arena_size * sizeof(typename Setup::T);
    static_assert(
        check_budget<needed <= Room::Budget::bytes, BudgetBytes<Room::Budget::bytes>, NeededBytes<needed>>());
    return Chosen{};
  }
}

template <class Setup, class Chosen = decltype(strategy_for<Setup>())>
struct PlanFor : TrainingLayout<Setup, (Chosen::piece < Setup::capacity)> {
  using Layout = TrainingLayout<Setup, (Chosen::piece < Setup::capacity)>;
  using Net = typename Chosen::Net;
  using Training = typename Chosen::Training;
  using Evaluation = typename Chosen::Evaluation;
  static constexpr Index piece = Chosen::piece;
  static constexpr bool recomputes = Chosen::recomputes;

  static constexpr Net trained_part(const typename Setup::Model::Net& net) {
    return Chosen::prepare(Setup::trained_part(net));
  }

  static constexpr Region output = Layout::rest(piece).output;
  static constexpr Region output_gradient = Layout::rest(piece).output_gradient;
  static constexpr Region probabilities = Layout::rest(piece).probabilities;
  /// The backend's workspace follows.
  static constexpr Region activations = probabilities.then<typename Setup::T>(Chosen::arena_size);

  static constexpr LayerCosts costs{sizeof(typename Setup::T),
                                    1 + Setup::Optimizer::slots + (Layout::eager ? 0 : 1), piece};
};

/// Everything about a training run that is settled at compile time, down to each byte of its arena.
template <class M, int Capacity, class Rule, class LossFunction, class... Extras>
using TrainingPlan = PlanFor<TrainingSetup<M, Capacity, Rule, LossFunction, Extras...>>;

}  // namespace tenon::detail
