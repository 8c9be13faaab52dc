#pragma once

#include <cstddef>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/machine.hpp"
#include "tenon/data/pipeline/adaptors/shuffle.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED void check_shuffle_buffer(std::size_t buffer_bytes) {
  check_positive(buffer_bytes, "shuffle: the buffer's budget in bytes");
  if (const std::size_t memory = available_memory(); buffer_bytes > memory) {
    fail("shuffle: a buffer of ", bytes_text(buffer_bytes), " cannot fit in this machine, which has ",
         bytes_text(memory), " available");
  }
}

}  // namespace tenon::detail
