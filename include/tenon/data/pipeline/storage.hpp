#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "tenon/core/config.hpp"

namespace tenon::detail {

/// Uninitialised memory, aligned to a cache line. Once freed, it is kept for the next request of a similar
/// size.
class Block {
 public:
  Block() = default;
  explicit Block(std::size_t bytes);
  Block(Block&& other) noexcept
      : memory_{std::exchange(other.memory_, nullptr)}, capacity_{other.capacity_} {}
  Block& operator=(Block&& other) noexcept {
    void* const memory = std::exchange(other.memory_, nullptr);
    reset();
    memory_ = memory;
    capacity_ = other.capacity_;
    return *this;
  }
  ~Block() { reset(); }

  [[nodiscard]] void* get() const { return memory_; }
  explicit operator bool() const { return memory_ != nullptr; }

  void reset() {
    if (memory_ != nullptr) recycle();
  }

 private:
  void recycle();

  void* memory_ = nullptr;
  std::size_t capacity_ = 0;
};

/// A block that views can keep alive.
TENON_LAZY_ENTRY std::shared_ptr<void> allocate_shared_block(std::size_t bytes);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/storage.ipp"
#endif
