#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "tenon/backend/concept.hpp"
#include "tenon/backend/cuda/cublas.cuh"
#include "tenon/backend/cuda/cudnn.cuh"
#include "tenon/backend/cuda/discovery.cuh"
#include "tenon/core/system/machine.hpp"

namespace tenon::detail::gpu {

/// One GPU, with a stream and library handles of its own. The handles are made first, so that an arena is
/// measured against the memory that they leave.
class Device : public DeviceBase {
  cudaDeviceProp card_;

 public:
  Device(int number, Precision precision, bool checks, bool with_cudnn)
      : card_{discover(number, precision)},
        stream{number},
        cublas{stream, card_, precision},
        check_layers{checks} {
    if (with_cudnn) cudnn.emplace(stream, precision);
    description_ = text("CUDA device ", number, ", ", card_.name, " (compute capability ", card_.major, '.',
                        card_.minor, ", ", bytes_text(card_.totalGlobalMem), "), ",
                        precision == Precision::tf32 ? "TF32" : "float32", ", convolutions by ",
                        cudnn ? Cudnn::name() : "cuBLAS", check_layers ? ", checking each layer" : "");
  }

  /// The libraries want a handle destroyed on the GPU that it was made on.
  ~Device() override { stream.drain(); }

  [[nodiscard]] Buffer allocate(std::size_t bytes) override {
    const auto lock = stream.enter();
    if (bytes == 0) return {};
    DeviceMemory memory;
    const cudaError_t status = cudaMalloc(Into{memory}, bytes);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());
      std::size_t free = 0;
      std::size_t total = 0;
      stream.check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
      throw OutOfMemory{bytes, free};
    }
    stream.check(status, "cudaMalloc");
    // Waited for, because other streams write here too.
    stream.check(cudaMemsetAsync(memory.get(), 0, bytes, stream.get()), "cudaMemsetAsync");
    stream.wait();
    return {memory.release(), bytes,
            [](std::byte* taken, std::size_t /*bytes*/) { DeviceMemory{}.reset(taken); }};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const auto lock = stream.enter();
    stream.check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.get()), "cudaMemcpyAsync");
    stream.wait();
  }

  [[nodiscard]] std::string describe() const override { return description_; }

  Stream stream;
  Cublas cublas;
  std::optional<Cudnn> cudnn;
  const bool check_layers;

 private:
  std::string description_;
};

}  // namespace tenon::detail::gpu
