#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tenon {

/// A column, by its name or by its position from 0. Negative positions count from the end.
struct ColumnRef {
  ColumnRef(std::string column) : name{std::move(column)} {}
  ColumnRef(const char* column) : name{column} {}
  ColumnRef(std::integral auto column) : position{static_cast<std::ptrdiff_t>(column)} {}

  std::string name;
  std::optional<std::ptrdiff_t> position;
};

/// Columns, as in `{"age", 3, -1}`, or from a vector of names or of positions.
struct ColumnList : std::vector<ColumnRef> {
  ColumnList() = default;
  ColumnList(std::initializer_list<ColumnRef> columns) : vector(columns) {}
  template <std::convertible_to<ColumnRef> T>
  ColumnList(const std::vector<T>& columns) : vector(columns.begin(), columns.end()) {}
};

}  // namespace tenon
