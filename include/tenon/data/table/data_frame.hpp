#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/adaptors/split.hpp"
#include "tenon/data/table/cell_date.hpp"
#include "tenon/data/table/column_finder.hpp"
#include "tenon/data/table/options.hpp"

namespace tenon {

struct TableColumn {
  std::string name;  ///< Its position in the file, if that has no header.
  ColumnType type = ColumnType::number;
  /// One for each row: a number, 0 or 1, days since 1970, or an index into `categories`. NaN if it is
  /// missing.
  std::vector<double> values{};
  std::vector<std::string> categories{};  ///< In the order in which the file first has them.

  [[nodiscard]] std::size_t missing() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(values, [](double value) { return std::isnan(value); }));
  }

  /// One of `values` as text, which is empty if it is missing.
  [[nodiscard]] std::string spell(double value) const {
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

  [[nodiscard]] std::string text(std::size_t row) const { return spell(values.at(row)); }
};

/// A table whose columns each have a type.
struct DataFrame {
  std::vector<TableColumn> columns{};
  std::vector<std::uint64_t> lines{};  ///< The line of the file on which each row begins.
  std::vector<SkippedLine> skipped{};  ///< Every line that is neither the header nor a row.
  std::string source{};                ///< The file, for error messages.
  bool has_names = true;               ///< False if the columns are only numbered.

  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns.front().values.size(); }

  [[nodiscard]] TENON_COLD std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(columns.size());
    for (const TableColumn& column : columns) all.push_back(column.name);
    return all;
  }

  [[nodiscard]] const TableColumn& operator[](const ColumnRef& column) const& {
    return columns[position(column)];
  }
  [[nodiscard]] TableColumn& operator[](const ColumnRef& column) & { return columns[position(column)]; }
  [[nodiscard]] TableColumn operator[](const ColumnRef& column) const&& { return (*this)[column]; }

  /// A frame of these rows, in this order.
  [[nodiscard]] TENON_COLD DataFrame select(std::span<const std::size_t> chosen) const {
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

 private:
  [[nodiscard]] TENON_COLD std::size_t position(const ColumnRef& column) const {
    return detail::located(source,
                           [&] { return detail::ColumnFinder<>{names(), columns.size()}.find(column); });
  }
};

/// Splits a frame's rows with `random_split` or `tail_split`, into two frames.
template <class Extend>
Split<DataFrame> operator|(const DataFrame& frame, const detail::Adaptor<Extend>& split) {
  std::vector<std::size_t> rows(frame.rows());
  std::iota(rows.begin(), rows.end(), std::size_t{0});
  auto sides = rows | split;
  static_assert(
      requires { sides.held_out; },
      "A DataFrame can only be split. Other adaptors take a TableEncoder's dataset(frame).");
  const auto part = [&](auto& side) {
    std::vector<std::size_t> chosen;
    for (const std::size_t row : side) chosen.push_back(row);
    std::ranges::sort(chosen);
    return frame.select(chosen);
  };
  return {part(sides.train), part(sides.held_out)};
}

}  // namespace tenon
