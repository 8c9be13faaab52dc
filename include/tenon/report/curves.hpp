#pragma once

#include <string>

#include "tenon/core/run/logs.hpp"

namespace tenon {

/// A panel for each logged value, with training and validation together, as SVG.
TENON_LAZY_ENTRY [[nodiscard]] std::string curves(const History& history);

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/report/curves.ipp"
#endif
