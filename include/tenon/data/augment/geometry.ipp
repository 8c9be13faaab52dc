#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tenon/core/config.hpp"
#include "tenon/data/augment/geometry.hpp"

namespace tenon::detail {

#if defined(TENON_PRECOMPILED)
template void mirror_rows(float*, const Raster&);
template void mirror_rows(std::uint8_t*, const Raster&);
template void mirror_rows(std::uint16_t*, const Raster&);
#endif

TENON_COMPILED void reverse_rows(void* values, std::size_t height, std::size_t row_bytes) {
  char* top = static_cast<char*>(values);
  for (char* bottom = top + ((height - 1) * row_bytes); top < bottom; top += row_bytes, bottom -= row_bytes)
    std::swap_ranges(top, top + row_bytes, bottom);
}

}  // namespace tenon::detail
