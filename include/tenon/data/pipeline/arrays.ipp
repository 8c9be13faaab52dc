#pragma once

#include <cstddef>
#include <cstdint>

#include "tenon/core/config.hpp"
#include "tenon/data/pipeline/arrays.hpp"

namespace tenon::detail {

TENON_COMPILED void widen_bytes(const std::uint8_t* values, std::size_t count, float* out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = values[i];
}

}  // namespace tenon::detail
