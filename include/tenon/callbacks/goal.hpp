#pragma once

#include <cstdint>

namespace tenon {

/// Which way is better. `automatic` knows the loss and the built-in metrics, and refuses to guess for others.
enum class Goal : std::uint8_t { automatic, minimum, maximum };

}  // namespace tenon
