#pragma once

#include <cstddef>

#include "tenon/backend/cuda/engine.cuh"
#include "tenon/backend/cuda/inbox.cuh"

namespace tenon {

/// One NVIDIA GPU. If it cannot be used, making a Model throws: nothing ever runs on the CPU instead.
struct Cuda {
  /// Among those that CUDA_VISIBLE_DEVICES leaves.
  int device = 0;
  Precision precision = Precision::float32;
  /// Waits after each layer, so that a failure names it. Much slower.
  bool check_layers = false;
  /// Large convolutions use cuDNN, or else cuBLAS. On by default in a program built with TENON_CUDNN.
  bool cudnn = detail::gpu::has_cudnn;

  using Scalar = float;
  using Engine = detail::gpu::Engine;
  using Inbox = detail::gpu::Inbox;

  struct Device : detail::gpu::Device {
    explicit Device(const Cuda& policy)
        : detail::gpu::Device{policy.device, policy.precision, policy.check_layers, policy.cudnn} {}
    [[nodiscard]] std::size_t workspace_bytes() const override { return Engine::workspace_bytes; }
  };

  static constexpr int inbox_slots = Inbox::slots;
  static constexpr bool asynchronous = true;
  static constexpr bool stages_results = true;
  static constexpr bool fuses = true;
  static constexpr bool prefers_eager_updates = false;

  static constexpr std::size_t workspace_bytes(int /*threads*/) { return Engine::workspace_bytes; }

  template <class G>
  static constexpr Index conv_scratch(G /*geometry*/, Index capacity, bool training) {
    return Engine::conv_scratch<G>(capacity, training);
  }
};

}  // namespace tenon
