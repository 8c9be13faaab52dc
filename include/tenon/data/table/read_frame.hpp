#pragma once

#include <filesystem>

#include "tenon/core/config.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/table/data_frame.hpp"
#include "tenon/data/table/options.hpp"

namespace tenon {

/// Reads a CSV or whitespace table, and finds the type of each column. Any value may be missing.
TENON_LAZY_ENTRY DataFrame read_frame(const std::filesystem::path& path, TableOptions options = {},
                                      const ReadLimits& limits = {});

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/table/read_frame.ipp"
#endif
