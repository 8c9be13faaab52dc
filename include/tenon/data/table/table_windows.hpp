#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/pipeline/windows.hpp"
#include "tenon/data/table/data_frame.hpp"
#include "tenon/data/table/table.hpp"

namespace tenon {

/// Windows over a table as it was read: columns may be named, and groups are told apart as in the file.
template <Storable T>
auto windows(const Table<T>& table, const WindowOptions& options) {
  const auto values = detail::span_of(table.values);
  const detail::WindowColumns columns{values.shape(), table.columns, options};
  const std::size_t width = values.shape()[1];
  return detail::slide(values, columns, options, [&](std::size_t row) {
    const std::size_t at = row * width + *columns.group;
    return values[at] == values[at - width] && !std::ranges::binary_search(table.merged, at);
  });
}

/// The same in floats, over a frame. Only its group may be a column of categories.
template <std::same_as<DataFrame> Frame>
auto windows(const Frame& frame, const WindowOptions& options) {
  const Extents shape{frame.rows(), frame.columns.size()};
  const detail::WindowColumns columns{shape, frame.names(), options};
  NdBuffer<float> values{shape};
  for (const std::vector<std::size_t>* chosen : {&columns.inputs, &columns.targets}) {
    for (const std::size_t i : *chosen) {
      const TableColumn& column = frame.columns[i];
      if (column.type == ColumnType::category)
        detail::fail("windows: column '", column.name,
                     "' holds categories; choose others as the inputs and targets");
      for (std::size_t row = 0; row < shape[0]; ++row)
        values[row * shape[1] + i] = detail::convert_exactly<float>(column.values.at(row), row);
    }
  }
  return detail::slide(detail::span_of(std::move(values)), columns, options, [&](std::size_t row) {
    const std::vector<double>& groups = frame.columns[*columns.group].values;
    return groups.at(row) == groups[row - 1];
  });
}

}  // namespace tenon
