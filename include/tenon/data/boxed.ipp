#pragma once

#include <memory>

#include "tenon/core/config.hpp"
#include "tenon/data/boxed.hpp"

namespace tenon::detail {

TENON_COMPILED std::shared_ptr<const void> adopt(const void* object, void (*deleter)(const void*)) {
  return {object, deleter};
}

}  // namespace tenon::detail
