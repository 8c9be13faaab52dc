#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tenon/backend/cpu/contention.hpp"
#include "tenon/backend/cpu/input_range.hpp"
#include "tenon/backend/cpu/simd.hpp"
#include "tenon/backend/cpu/thread_tuner.hpp"
#include "tenon/core/system/platform.hpp"

#if !defined(_OPENMP)
#error "tenon/cpu.hpp needs OpenMP: link the CMake target tenon::tenon, or compile with -fopenmp."
#endif
#include <omp.h>
#if HWY_ARCH_X86
#include <xmmintrin.h>
#endif

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// A child process has none of its parent's threads, and GCC's OpenMP would wait for them for ever. So they
/// are dismissed before a fork, and each side starts its own when it next needs them.
inline const bool survives_fork = os::call_before_fork([] { omp_pause_resource_all(omp_pause_soft); });

/// A borrowed callable. It keeps the loops that use it out of line, so they are compiled once.
template <class... Arguments>
class Callback {
 public:
  Callback() = default;
  template <class Function>
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for the callable.
  Callback(const Function& function)
      : function_{&function}, call_{[](const void* self, Arguments... arguments) {
          (*static_cast<const Function*>(self))(arguments...);
        }} {}

  explicit operator bool() const { return call_ != nullptr; }
  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_ = nullptr;
  void (*call_)(const void*, Arguments...) = nullptr;
};

/// Denormals, which decaying optimizer state runs into, can be a hundred times slower than other numbers.
/// They are flushed to zero while a kernel runs, and the caller's mode is put back afterwards.
class FlushDenormals {
 public:
  FlushDenormals() { write(saved_ | flush); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { write(saved_); }

 private:
#if HWY_ARCH_X86
  static constexpr std::uint64_t flush = 0x8040;
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif HWY_ARCH_ARM_A64
  static constexpr std::uint64_t flush = 1U << 24;
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
  static constexpr std::uint64_t flush = 0;
  static std::uint64_t read() { return 0; }
  static void write(std::uint64_t /*mode*/) {}
#endif
  std::uint64_t saved_ = read();
};

/// The threads, and a private workspace for each. Work is cut into parts by its size and the thread count
/// alone, so results repeat even if OpenMP grants fewer threads than it was asked for.
class Team {
 public:
  static constexpr Index workspace_floats = Index{208} << 10;

  Team(int threads, std::byte* workspace)
      : threads_{threads}, workspace_{reinterpret_cast<float*>(workspace)} {
    // OpenMP allocates as it starts its threads, which a step must not.
    run(threads_, [](int /*part*/) {});
    contention_ = {};
  }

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
  TENON_COLD void repeat(std::uint64_t key, Callback<> job) {
    if (threads_ == 1) return job();
    tuner_.run(key, [&](bool alone) { alone_ = alone, job(), alone_ = false; }, ThreadTuner::Clock::now);
  }

  [[gnu::noinline]] void run(int parts, Callback<int> work) const {
    using Clock = Contention::Clock;
    const bool in_turn = parts == 1 || alone_;
    const Clock::time_point start = in_turn ? Clock::time_point{} : Clock::now();
    if (in_turn || contention_.resting(start)) {
      const FlushDenormals guard;
      for (int part = 0; part < parts; ++part) work(part);
      return;
    }
    Clock::duration own{};
    // Always the whole team: OpenMP allocates when the size changes.
#pragma omp parallel num_threads(threads_)
    {
      const FlushDenormals guard;
      const int thread = omp_get_thread_num();
      const Clock::time_point begun = thread == 0 ? Clock::now() : start;
      for (int part = thread; part < parts; part += omp_get_num_threads()) work(part);
      if (thread == 0) own = Clock::now() - begun;
    }
    contention_.record(own * parts, start, Clock::now());
  }

 private:
  int threads_;
  float* workspace_;
  mutable Contention contention_;
  ThreadTuner tuner_;
  bool alone_ = false;
  mutable std::uint64_t turns_ = 0;
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
