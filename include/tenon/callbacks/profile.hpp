#pragma once

#include <iostream>
#include <memory>
#include <ostream>

#include "tenon/train/callback.hpp"

namespace tenon {

/// After the first epoch, prints where each layer ran and what it cost, and whether the data kept up.
struct Profile {
  /// How many steps are timed layer by layer. They alternate with ordinary ones. 0 turns the profile off.
  int steps = 20;
  std::ostream* out = &std::cout;

  // For `fit`.
  static constexpr bool writes_output = true;
  TENON_LAZY_ENTRY [[nodiscard]] std::unique_ptr<detail::Hooks> hooks(TrainingRun& run) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/callbacks/profile.ipp"
#endif
