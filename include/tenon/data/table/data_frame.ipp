#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/table/column_finder.hpp"
#include "tenon/data/table/data_frame.hpp"
#include "tenon/data/table/text/cell_date.hpp"

namespace tenon {

TENON_COMPILED std::size_t TableColumn::missing() const {
  std::size_t count = 0;
  for (const double value : values) count += std::isnan(value) ? 1 : 0;
  return count;
}

TENON_LAZY_ENTRY std::string TableColumn::spell(double value) const {
  if (std::isnan(value)) return {};
  switch (type) {
    case ColumnType::category: return categories.at(static_cast<std::size_t>(value));
    case ColumnType::boolean: return value != 0 ? "true" : "false";
    case ColumnType::date: return detail::date_text(value);
    default: break;
  }
  // An id must not come out as 2e+07.
  return detail::fits<std::int64_t>(value) ? detail::number_text(static_cast<std::int64_t>(value))
                                           : detail::number_text(value);
}

TENON_LAZY_ENTRY std::string TableColumn::text(std::size_t row) const { return spell(values.at(row)); }

TENON_LAZY_ENTRY std::vector<std::string> DataFrame::names() const {
  std::vector<std::string> all;
  all.reserve(columns.size());
  for (const TableColumn& column : columns) all.push_back(column.name);
  return all;
}

TENON_LAZY_ENTRY DataFrame DataFrame::select(std::span<const std::size_t> chosen) const {
  DataFrame part{.skipped = skipped, .source = source, .has_names = has_names};
  for (const std::size_t row : chosen) {
    if (row >= rows())
      detail::fail(source, ": there is no row ", row, "; the table has ", rows(), ", counted from 0");
    if (row < lines.size()) part.lines.push_back(lines[row]);
  }
  for (const TableColumn& column : columns) {
    part.columns.push_back({.name = column.name, .type = column.type, .categories = column.categories});
    part.columns.back().values.reserve(chosen.size());
    for (const std::size_t row : chosen) part.columns.back().values.push_back(column.values.at(row));
  }
  return part;
}

TENON_LAZY_ENTRY std::size_t DataFrame::position(const ColumnRef& column) const {
  return detail::located(source,
                         [&] { return detail::ColumnFinder<>{names(), columns.size()}.find(column); });
}

}  // namespace tenon
