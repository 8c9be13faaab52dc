#pragma once

#include <cstddef>
#include <new>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail {

/// Bytes that this process could still use, within its container's or its job's limit. Unbounded where
/// Linux's files are absent: there the allocator itself refuses.
std::size_t available_memory();
/// How many processors the process's quota of CPU time can keep busy.
std::size_t cpu_quota();

/// "812 B", "6.1 MiB"
std::string bytes_text(std::size_t bytes);

void check_memory(std::string_view purpose, std::size_t bytes);
[[noreturn]] void refuse_memory(std::string_view purpose, std::size_t bytes);

/// Calls `allocate`, which takes `bytes` of the host's memory. A failure is an OutOfMemory, whose message
/// starts with the purpose unless that is empty.
auto within_memory(std::string_view purpose, std::size_t bytes, const auto& allocate) {
  check_memory(purpose, bytes);
  try {
    return allocate();
  } catch (const std::bad_alloc&) {
    refuse_memory(purpose, bytes);
  }
}

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/core/system/machine.ipp"
#endif
