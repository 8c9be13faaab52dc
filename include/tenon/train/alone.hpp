#pragma once

#include <cstddef>
#include <cstdint>

#include "tenon/train/cursor.hpp"
#include "tenon/train/options.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon::detail {

/// The places where a Trainer would deal with its peers, if it had any. See mpi/process_group.hpp.
struct Alone {
  Alone(OneProcess /*options*/, const auto& /*store*/, const auto& /*engine*/, std::byte* /*arena*/) {}

  // Around the loops.
  static decltype(auto) together(const auto& work) { return work(); }
  static void align(TrainerCore& /*core*/) {}
  static auto supply(auto& data, std::uint64_t& passes, auto make_feed) {
    return SupplyOf{data, passes, make_feed};
  }
  static FitOptions own(const FitOptions& options) { return options; }
  static auto hooks(auto& callback, TrainingRun& run) { return hooks_of(callback, run); }
  static void moderate(auto& /*run*/) {}

  // Within a step.
  static bool agree(BatchHeader& /*header*/, bool /*first*/, bool /*training*/) { return true; }
  static std::uint64_t job_key(std::uint64_t key) { return key; }
  static auto watch(auto sink) { return sink; }
  static void remember_statistics() {}
  static void average_statistics(const BatchHeader* /*header*/) {}
  static void begin_scores(bool /*training*/, bool /*empty*/) {}
  static void sum_pooled() {}
  static void sum_scores(bool /*training*/) {}
  static void sum_gradients() {}
};

template <class Plan, class Processes = typename Plan::Processes>
struct PeersFor {
  using Type = typename Processes::template Peers<Plan>;
};
template <class Plan>
struct PeersFor<Plan, OneProcess> {
  using Type = Alone;
};

}  // namespace tenon::detail
