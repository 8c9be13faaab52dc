#pragma once

#include <cstddef>
#include <utility>

#include "tenon/core/bytes.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/ahead.hpp"

namespace tenon {

/// Runs everything on its left in the background, keeping up to `bytes` of elements ready, and always one.
inline auto prefetch(std::size_t bytes) {
  detail::check_positive(bytes, "prefetch: the budget in bytes");
  return detail::Adaptor{[=]<class Stage>(Stage upstream) {
    return Pipeline{detail::Ahead<Stage>{{std::move(upstream)}, bytes}};
  }};
}

}  // namespace tenon
