#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/table/layout/column_types.hpp"
#include "tenon/data/table/options.hpp"
#include "tenon/data/table/text/text_lines.hpp"

namespace tenon::detail {

/// What a table's first lines show of it.
struct TableLayout {
  char delimiter = ',';
  ColumnTypes<> types{};             ///< One for each cell of a row.
  std::vector<std::string> names{};  ///< Likewise, or none.
  bool has_row_names = false;
  std::size_t row_bytes = 1;                            ///< On average.
  std::uint64_t header_line = 0, header_last_line = 0;  ///< 0 without a header.
  std::uint64_t first_line = 1;                         ///< Where the rows may begin.
};

TENON_LAZY_ENTRY TENON_COLD TableLayout find_layout(TextLines<> text, const TableOptions& options);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/table/layout/layout.ipp"
#endif
