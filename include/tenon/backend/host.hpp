#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

#include "tenon/backend/concept.hpp"
#include "tenon/core/system/machine.hpp"
#include "tenon/core/system/platform.hpp"

// What the backends that compute in the host's own memory have in common.

namespace tenon::detail {

class HostBuffer {
 public:
  HostBuffer() = default;
  explicit HostBuffer(std::size_t bytes) : memory_{nullptr, Release{alignment_for(bytes)}} {
    memory_.reset(static_cast<std::byte*>(::operator new(bytes, memory_.get_deleter().alignment)));
    os::prefer_huge_pages(data(), bytes);
    // Touching every page now means that a run which starts has its memory.
    std::memset(data(), 0, bytes);
  }

  [[nodiscard]] std::byte* data() const { return memory_.get(); }

 private:
  static std::align_val_t alignment_for(std::size_t bytes) {
    return std::align_val_t{bytes >= os::huge_page ? os::huge_page : 64};
  }

  struct Release {
    std::align_val_t alignment;
    void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
  };
  std::unique_ptr<std::byte, Release> memory_{nullptr, Release{}};
};

struct HostDevice {
  using Buffer = HostBuffer;

  [[nodiscard]] static Buffer allocate(std::size_t bytes) {
    return within_memory(bytes, [bytes] { return Buffer{bytes}; });
  }

  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
};

struct HostEngine : Observed {
  static void replay(Job /*job*/, const auto& calls) { calls(); }
};

/// Batches are written straight to where the kernels read them.
class HostInbox {
 public:
  HostInbox(HostEngine& /*engine*/, std::byte* slot, std::size_t /*slot_bytes*/) : slot_{slot} {}

  [[nodiscard]] std::byte* open() const { return slot_; }
  static int send(std::size_t /*bytes*/) { return 0; }

 private:
  std::byte* slot_;
};

}  // namespace tenon::detail
