#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "tenon/core/error.hpp"

namespace tenon {

/// Training met an infinity or a NaN. Every weight is still finite.
struct NonFinite : Error {
  NonFinite(const std::string& message, std::int64_t at_step, std::string in_layer)
      : Error{message}, step{at_step}, layer{std::move(in_layer)} {}

  /// Counted from 1.
  std::int64_t step;
  /// The first layer that produced one, or "loss".
  std::string layer;
};

}  // namespace tenon
