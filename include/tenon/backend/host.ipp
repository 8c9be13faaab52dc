#pragma once

#include "tenon/backend/host.hpp"

#include <cstddef>
#include <cstring>
#include <new>
#include <string_view>

#include "tenon/core/system/machine.hpp"
#include "tenon/core/system/platform.hpp"

namespace tenon::detail {

inline std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes >= os::huge_page ? os::huge_page : 64};
}

TENON_COLD TENON_COMPILED Buffer allocate_on_host(std::string_view purpose, std::size_t bytes) {
  void* const memory =
      within_memory(purpose, bytes, [bytes] { return ::operator new(bytes, alignment_for(bytes)); });
  os::prefer_huge_pages(memory, bytes);
  std::memset(memory, 0, bytes);
  return {memory, bytes,
          [](std::byte* taken, std::size_t size) { ::operator delete(taken, alignment_for(size)); }};
}

}  // namespace tenon::detail
