#pragma once

#include <cstdint>

#include "tenon/data/arrays/read_as.hpp"

namespace tenon::detail {

#if defined(TENON_PRECOMPILED)
template class ReadAs<float>;
template class ReadAs<double>;
template class ReadAs<std::uint8_t>;
template class ReadAs<std::int32_t>;
template class ReadAs<std::int64_t>;
#endif

}  // namespace tenon::detail
