#pragma once

#include <filesystem>

#include "tenon/data/table/table.hpp"

namespace tenon {

#if defined(TENON_PRECOMPILED)
template struct detail::RowReader<float>;
template class TableReader<float>;
template Table<float> read_table<float>(const std::filesystem::path&, TableOptions, const ReadLimits&);
template Table<double> read_table<double>(const std::filesystem::path&, TableOptions, const ReadLimits&);
#endif

}  // namespace tenon
