#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tenon/backend/observer.hpp"
#include "tenon/core/config.hpp"
#include "tenon/core/function_ref.hpp"

// What every Device and every Engine derives from, so that code which is compiled once can use any of them.

namespace tenon::detail {

/// Owns some of a device's memory.
class Buffer {
 public:
  using Release = void (*)(std::byte* memory, std::size_t bytes);

  Buffer() = default;
  Buffer(void* memory, std::size_t bytes, Release release)
      : memory_{static_cast<std::byte*>(memory)}, bytes_{bytes}, release_{release} {}
  Buffer(Buffer&& other) noexcept : Buffer{other.memory_, other.bytes_, other.release_} {
    other.memory_ = nullptr;
  }
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer() {
    if (memory_ != nullptr) release_(memory_, bytes_);
  }

  [[nodiscard]] std::byte* data() const { return memory_; }
  [[nodiscard]] std::size_t size() const { return bytes_; }

 private:
  std::byte* memory_ = nullptr;
  std::size_t bytes_ = 0;
  Release release_ = nullptr;
};

class DeviceBase {
 public:
  using Buffer = detail::Buffer;

  virtual ~DeviceBase() = default;

  /// Zeroed, and aligned to 64 bytes. Throws OutOfMemory.
  [[nodiscard]] virtual Buffer allocate(std::size_t bytes) = 0;
  /// Between any two of host and device. Waits for earlier work and for itself.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// One line for a person.
  [[nodiscard]] virtual std::string describe() const = 0;
  /// What an Engine needs: the policy's `workspace_bytes(threads)`.
  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;
};

/// Without an observer, which is the usual case, each report costs one branch.
class EngineBase {
 public:
  virtual ~EngineBase() = default;

  Observer* observer = nullptr;

  /// Comes before each layer's call.
  void announce() const {
    if (observer != nullptr) [[unlikely]] {
      observer->begin();
    }
  }

  /// `products` counts multiply-adds.
  void note(std::string_view kernel, Index products) const {
    if (observer != nullptr) [[unlikely]] {
      observer->kernel(kernel, 2 * static_cast<double>(products));
    }
  }

  /// For host code that prepares a kernel's input: each core writes the share that it will go on to read.
  virtual void share_out(Index count, FunctionRef<void(Index first, Index end)> work) const {
    work(0, count);
  }
};

}  // namespace tenon::detail
