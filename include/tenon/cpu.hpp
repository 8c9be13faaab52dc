#pragma once

#include <cstddef>
#include <string>

#include "tenon/backend/cpu/engine.hpp"

namespace tenon::inline HWY_NAMESPACE {

/// The host's processor, with the vector instructions that the program was compiled for. A run repeats bit
/// for bit with the same seed, thread count and instruction set.
struct Cpu {
  /// 0 follows OMP_NUM_THREADS, or else the process's CPU affinity and its quota of CPU time.
  int threads = 0;

  using Scalar = float;
  using Engine = detail::cpu::Engine;
  using Inbox = detail::HostInbox;

  class Device : public detail::HostDevice {
   public:
    explicit Device(const Cpu& policy)
        : threads_{policy.threads == 0 ? detail::cpu::default_threads() : policy.threads} {
      if (threads_ < 0) detail::fail("Cpu needs a positive number of threads, not ", threads_);
    }

    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] std::size_t workspace_bytes() const override { return Cpu::workspace_bytes(threads_); }
    [[nodiscard]] TENON_COLD std::string describe() const override {
      return detail::text("the CPU with ",
                          detail::cpu::lanes == 16 ? "AVX-512" : hwy::TargetName(HWY_STATIC_TARGET), ", ",
                          threads_, threads_ == 1 ? " thread" : " threads");
    }

   private:
    int threads_;
  };

  static constexpr int inbox_slots = 1;
  static constexpr bool asynchronous = false;
  static constexpr bool stages_results = false;
  static constexpr bool fuses = true;
  static constexpr bool prepares = true;
  static constexpr bool prefers_eager_updates = true;

  static constexpr std::size_t workspace_bytes(int threads) {
    return static_cast<std::size_t>(threads * detail::cpu::Team::workspace_floats) * sizeof(float);
  }

  template <class G>
  static constexpr bool folds_doubling(G /*geometry*/) {
    return detail::cpu::folds_doubling(G::value());
  }

  template <class G>
  static constexpr Index prepared_scalars(G /*geometry*/, Index capacity) {
    return detail::cpu::ConvolutionFor<G>::prepared_floats(capacity);
  }

  template <class G>
  static constexpr Index conv_scratch(G /*geometry*/, Index capacity, bool training) {
    return detail::cpu::ConvolutionFor<G>::scratch(capacity, training);
  }
};

}  // namespace tenon::inline HWY_NAMESPACE
