#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tenon/backend/cpu/contention.hpp"
#include "tenon/backend/cpu/input_range.hpp"
#include "tenon/backend/cpu/simd.hpp"
#include "tenon/backend/cpu/thread_tuner.hpp"
#include "tenon/core/function_ref.hpp"

#if !defined(_OPENMP)
#error "tenon/cpu.hpp needs OpenMP: link the CMake target tenon::tenon, or compile with -fopenmp."
#endif

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// OMP_NUM_THREADS, or else what the process's CPU affinity and its quota of CPU time allow.
int default_threads();

/// The threads, and a private workspace for each. Work is cut into parts by its size and the thread count
/// alone, so results repeat even if OpenMP grants fewer threads than it was asked for.
class Team {
 public:
  static constexpr Index workspace_floats = Index{208} << 10;

  Team(int threads, std::byte* workspace);

  /// Of the batch that the team is working on.
  InputRange inputs;

  [[nodiscard]] float* workspace(int part) const { return workspace_ + part * workspace_floats; }

  /// A team of one, for the thread that runs this part.
  [[nodiscard]] Team member(int part) const { return {1, reinterpret_cast<std::byte*>(workspace(part))}; }

  /// How many parts are worth making of work that would take one thread about this many cycles.
  [[nodiscard]] int parts_for(Index cycles, Index at_most) const {
    constexpr Index cycles_to_wake_a_thread = 6000;
    return static_cast<int>(
        std::max<Index>(1, std::min({cycles / cycles_to_wake_a_thread, at_most, Index{threads_}})));
  }

  /// True at every other call for the same data. Only speed may depend on it.
  [[nodiscard]] bool alternate(const void* data) const {
    const std::uint64_t bit = std::uint64_t{1} << (reinterpret_cast<std::uintptr_t>(data) / 64 % 61);
    return ((turns_ ^= bit) & bit) != 0;
  }

  /// Runs a job of many kernels. If threads would slow it, their parts are run in turn, with the same
  /// results.
  void repeat(std::uint64_t key, FunctionRef<void()> job);

  void run(int parts, FunctionRef<void(int part)> work) const;

 private:
  int threads_;
  float* workspace_;
  mutable Contention contention_;
  ThreadTuner tuner_;
  bool alone_ = false;
  mutable std::uint64_t turns_ = 0;
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE

#if !defined(TENON_PRECOMPILED)
#include "tenon/backend/cpu/team.ipp"
#endif
