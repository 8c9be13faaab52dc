#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <system_error>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/adaptors/interleave.hpp"

namespace tenon::detail {

TENON_LAZY_ENTRY void check_exist(const Paths& files) {
  if (files.empty()) fail("interleave: the list of files is empty");
  std::string first;
  std::size_t missing = 0;
  for (const auto& file : files) {
    std::error_code error;
    if (std::filesystem::exists(std::filesystem::status(file, error))) continue;
    if (missing++ == 0) first = text(file.string(), ": ", error.message());
  }
  if (missing > 0) fail(first, " (", missing, " of the ", files.size(), " input files cannot be found)");
}

}  // namespace tenon::detail
