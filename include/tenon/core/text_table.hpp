#pragma once

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail {

/// "530,472"
TENON_COLD inline std::string count_text(Index count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

TENON_COLD inline std::string fixed_text(double value, int decimals) {
  return text(std::fixed, std::setprecision(decimals), value);
}

using TextRow = std::vector<std::string>;

/// The first row is the heading. The first `words` columns are aligned left, and the rest right.
TENON_LAZY TENON_COLD std::string table_text(const std::vector<TextRow>& rows, std::size_t words) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      table.append(i > 0 ? 2 : 0, ' ').append(i < words ? row[i] : "");
      table.append(widths[i] - row[i].size(), ' ').append(i < words ? "" : row[i]);
    }
    table += &row == rows.data() ? '\n' + std::string(table.size(), '-') + '\n' : "\n";
  }
  return table;
}

}  // namespace tenon::detail
