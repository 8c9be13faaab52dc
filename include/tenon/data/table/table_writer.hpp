#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/arrays/array_ref.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/io/atomic_file.hpp"

namespace tenon {

struct TableStyle {
  std::vector<std::string> columns{};  ///< The header, if there is to be one.
  char delimiter = ',';                ///< A comma, semicolon, bar, tab or space.
};

namespace detail {

/// Quotes a heading where needed. An apostrophe keeps a spreadsheet from running it as a formula.
std::string heading_cell(std::string_view name);

}  // namespace detail

/// Writes a (rows, columns) array, or one column, atomically, in the fewest digits that read back exactly.
TENON_LAZY_ENTRY void write_table(const std::filesystem::path& path, const ArrayRef& array,
                                  const TableStyle& style = {});

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/table/table_writer.ipp"
#endif
