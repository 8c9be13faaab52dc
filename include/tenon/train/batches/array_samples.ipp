#pragma once

#include "tenon/train/batches/array_samples.hpp"

#include <string>

#include "tenon/train/batches/targets.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED void check_target_array(const StepSpec& spec, const ArrayReader& targets,
                                                  Index samples) {
  check_targets(spec, targets, samples, [](Index /*n*/) { return std::string{"y"}; });
}

}  // namespace tenon::detail
