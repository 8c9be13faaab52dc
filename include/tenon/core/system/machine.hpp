#pragma once

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <new>
#include <sstream>
#include <string>
#include <string_view>

#include "tenon/core/error.hpp"
#include "tenon/core/system/control_groups.hpp"

namespace tenon::detail {

/// Bytes that this process could still use, within its container's or its job's limit. Unbounded where
/// Linux's files are absent: there the allocator itself refuses.
TENON_COLD inline std::size_t available_memory() {
  const std::size_t allowed = ControlGroups::own().free_memory();
  std::istringstream meminfo = system_file("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (std::size_t kib = 0; word == "MemAvailable:" && meminfo >> kib) return std::min(allowed, kib << 10);
  }
  return allowed;
}

/// "812 B", "6.1 MiB"
inline std::string bytes_text(std::size_t bytes) {
  if (bytes < 1024) return text(bytes, " B");
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return text(std::fixed, std::setprecision(1), amount, ' ', *prefix, "iB");
}

/// Calls `allocate`, which takes `bytes` of the host's memory. A failure is an OutOfMemory.
auto within_memory(std::size_t bytes, const auto& allocate) {
  // The kernel would grant more than it has, and kill the process once the pages were touched. Asking takes
  // longer than filling a small block.
  if (bytes >= std::size_t{1} << 20) {
    if (const std::size_t available = available_memory(); bytes > available)
      throw OutOfMemory{bytes, available};
  }
  try {
    return allocate();
  } catch (const std::bad_alloc&) {
    throw OutOfMemory{text("out of memory: the process's limits refuse ", bytes, " bytes"), bytes, 0};
  }
}

/// The same, with a message that starts with what the memory is for.
auto within_memory(std::string_view purpose, std::size_t bytes, const auto& allocate) {
  try {
    return detail::within_memory(bytes, allocate);
  } catch (const OutOfMemory& refusal) {
    throw OutOfMemory{text(purpose, ", of ", bytes_text(bytes), ", cannot fit on the host: ", refusal.what()),
                      refusal.needed, refusal.free};
  }
}

}  // namespace tenon::detail
