#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tenon/data/table/options.hpp"

namespace tenon::detail {

/// What was learnt of one column from the training rows.
struct ColumnEncoding {
  std::string name;
  ColumnType type = ColumnType::number;
  bool marks_missing = false;
  double fill = 0, offset = 0, scale = 1;  ///< A value, or else `fill`, becomes (value - offset) / scale.
  std::vector<std::string> vocabulary{};   ///< "" stands for a missing value.
};

/// All that a `TableEncoder` knows.
struct FittedColumns {
  std::vector<ColumnEncoding> inputs{}, targets{};
  bool one_hot = true;
  std::size_t width = 0;            ///< With any padding.
  std::size_t unnamed_columns = 0;  ///< How many columns the training table had, if they had no names.
};

}  // namespace tenon::detail
