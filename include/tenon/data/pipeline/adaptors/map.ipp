#pragma once

#include <cstddef>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/affinity.hpp"
#include "tenon/data/pipeline/adaptors/map.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED std::size_t default_workers() {
  const std::size_t cpus = usable_cpus();
  if (cpus == 0) fail("cannot count the CPUs: write Workers{n}");
  return cpus;
}

}  // namespace tenon::detail
