#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

#include "tenon/backend/concept.hpp"

// What the backends that compute in the host's own memory have in common.

namespace tenon::detail {

/// Every page is touched, so that a run which starts has its memory. `purpose` is as for `within_memory`.
Buffer allocate_on_host(std::string_view purpose, std::size_t bytes);

struct HostDevice : DeviceBase {
  [[nodiscard]] Buffer allocate(std::size_t bytes) override { return allocate_on_host({}, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
};

struct HostEngine : EngineBase {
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

#if !defined(TENON_PRECOMPILED)
#include "tenon/backend/host.ipp"
#endif
