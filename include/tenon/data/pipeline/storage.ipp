#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "tenon/core/bytes.hpp"
#include "tenon/core/config.hpp"
#include "tenon/data/pipeline/storage.hpp"

namespace tenon::detail {

/// malloc hands large blocks back to the system, and faulting a fresh one in costs several times more than
/// filling it.
class BlockPool {
 public:
  struct Spare {
    void* block = nullptr;
    std::size_t capacity = 0;
  };

  static constexpr std::align_val_t alignment{64};

  // Never destroyed, because an object of static duration may hold a block.
  static BlockPool& shared() {
    static auto* const pool = new BlockPool;
    return *pool;
  }

  // The block freed last is the likeliest to be in cache.
  Spare take(std::size_t bytes) {
    if (bytes < smallest_kept) return {};
    const std::lock_guard lock{mutex_};
    for (std::size_t i = count_; i-- > 0;) {
      const Spare spare = spares_[i];
      if (std::bit_width(spare.capacity) != std::bit_width(bytes)) continue;
      for (--count_; i < count_; ++i) spares_[i] = spares_[i + 1];
      bytes_ -= spare.capacity;
      return spare;
    }
    return {};
  }

  void keep(Spare spare) {
    if (spare.capacity >= smallest_kept) {
      const std::lock_guard lock{mutex_};
      if (count_ < spares_.size() && bytes_ + spare.capacity <= most_bytes) {
        spares_[count_++] = spare;
        bytes_ += spare.capacity;
        return;
      }
    }
    ::operator delete(spare.block, alignment);
  }

 private:
  static constexpr std::size_t smallest_kept = 16_KiB;
  static constexpr std::size_t most_bytes = 256_MiB;

  std::mutex mutex_;
  std::array<Spare, 256> spares_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

TENON_COMPILED Block::Block(std::size_t bytes) {
  BlockPool::Spare spare = BlockPool::shared().take(bytes);
  if (spare.capacity < bytes) {
    // Replacing a block that is just too small keeps the pool from growing when sizes vary.
    ::operator delete(spare.block, BlockPool::alignment);
    spare = {::operator new(bytes, BlockPool::alignment), bytes};
  }
  memory_ = spare.block;
  capacity_ = spare.capacity;
}

TENON_COMPILED void Block::recycle() {
  BlockPool::shared().keep({std::exchange(memory_, nullptr), capacity_});
}

TENON_LAZY_ENTRY std::shared_ptr<void> allocate_shared_block(std::size_t bytes) {
  const auto block = std::make_shared<Block>(bytes);
  return {block, block->get()};
}

}  // namespace tenon::detail
