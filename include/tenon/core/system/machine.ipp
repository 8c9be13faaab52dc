#pragma once

#include "tenon/core/system/machine.hpp"

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <string>
#include <string_view>

#include "tenon/core/system/control_groups.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED std::size_t available_memory() {
  const std::size_t allowed = ControlGroups::own().free_memory();
  const auto kib = number_after(system_file("/proc/meminfo"), "MemAvailable:");
  return kib ? std::min(allowed, static_cast<std::size_t>(*kib) << 10) : allowed;
}

TENON_COLD TENON_COMPILED std::size_t cpu_quota() { return ControlGroups::own().cpu_quota(); }

TENON_COLD TENON_COMPILED std::string bytes_text(std::size_t bytes) {
  if (bytes < 1024) return text(bytes, " B");
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return text(std::fixed, std::setprecision(1), amount, ' ', *prefix, "iB");
}

[[noreturn]] TENON_COLD inline void throw_for(std::string_view purpose, const OutOfMemory& refusal) {
  const std::string subject =
      purpose.empty() ? "" : text(purpose, ", of ", bytes_text(refusal.needed), ", cannot fit on the host: ");
  throw OutOfMemory{text(subject, refusal.what()), refusal.needed, refusal.free};
}

/// The kernel would grant more than it has, and kill the process once the pages were touched.
TENON_COLD TENON_COMPILED void check_memory(std::string_view purpose, std::size_t bytes) {
  // Asking takes longer than filling a small block.
  if (bytes < std::size_t{1} << 20) return;
  if (const std::size_t available = available_memory(); bytes > available)
    throw_for(purpose, {bytes, available});
}

TENON_COLD TENON_COMPILED void refuse_memory(std::string_view purpose, std::size_t bytes) {
  throw_for(purpose, {text("out of memory: the process's limits refuse ", bytes, " bytes"), bytes, 0});
}

}  // namespace tenon::detail
