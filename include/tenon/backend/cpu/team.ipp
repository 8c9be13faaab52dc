#pragma once

#include "tenon/backend/cpu/team.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "tenon/core/system/machine.hpp"
#include "tenon/core/system/platform.hpp"

#include <omp.h>
#if HWY_ARCH_X86
#include <xmmintrin.h>
#endif

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// A child process has none of its parent's threads, and GCC's OpenMP would wait for them for ever. So they
/// are dismissed before a fork, and each side starts its own when it next needs them.
inline const bool survives_fork = os::call_before_fork([] { omp_pause_resource_all(omp_pause_soft); });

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

TENON_COLD TENON_COMPILED int default_threads() {
  const int threads = omp_get_max_threads();
  if (std::getenv("OMP_NUM_THREADS") != nullptr || threads != omp_get_num_procs()) return threads;
  // OpenMP knows nothing of quotas.
  return static_cast<int>(std::min(static_cast<std::size_t>(threads), cpu_quota()));
}

TENON_COMPILED Team::Team(int threads, std::byte* workspace)
    : threads_{threads}, workspace_{reinterpret_cast<float*>(workspace)} {
  // OpenMP allocates as it starts its threads, which a step must not.
  run(threads_, [](int /*part*/) {});
  contention_ = {};
}

TENON_COLD TENON_COMPILED void Team::repeat(std::uint64_t key, FunctionRef<void()> job) {
  if (threads_ == 1) return job();
  tuner_.run(key, [&](bool alone) { alone_ = alone, job(), alone_ = false; }, ThreadTuner::Clock::now);
}

[[gnu::noinline]] TENON_COMPILED void Team::run(int parts, FunctionRef<void(int)> work) const {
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

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
