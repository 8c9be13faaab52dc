#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/folder.hpp"
#include "tenon/data/table/column_ref.hpp"

namespace tenon::detail {

/// Finds columns among those of a table. A name in another letter case matches if no name matches exactly.
TENON_LAZY class ColumnFinder {
 public:
  /// `names` is empty if the columns have none.
  TENON_COLD ColumnFinder(std::vector<std::string> names, std::size_t width)
      : names_{std::move(names)}, width_{width} {
    for (std::size_t i = 0; i < names_.size(); ++i) by_name_.emplace(lower_case(names_[i]), i);
  }

  [[nodiscard]] std::size_t find(const ColumnRef& column) const {
    if (column.position) {
      const std::size_t position =
          static_cast<std::size_t>(*column.position) + (*column.position < 0 ? width_ : 0);
      if (position >= width_)
        fail("there is no column ", *column.position, "; the table has ", width_, ", counted from 0");
      return position;
    }
    std::vector<std::size_t> exact, alike;
    for (auto [entry, end] = by_name_.equal_range(lower_case(column.name)); entry != end; ++entry)
      (names_[entry->second] == column.name ? exact : alike).push_back(entry->second);
    const std::vector<std::size_t>& found = exact.empty() ? alike : exact;
    if (found.empty()) fail("expected a column named '", column.name, "', found ", listed(names_));
    if (found.size() > 1) fail("there are ", found.size(), " columns named '", column.name, "'");
    return found.front();
  }

  /// The positions of `chosen`, or of all columns if it is empty, less those of `dropped`.
  [[nodiscard]] std::vector<std::size_t> choose(const ColumnList& chosen,
                                                const ColumnList& dropped = {}) const {
    std::vector<bool> left_out(width_);
    for (const ColumnRef& column : dropped) left_out[find(column)] = true;
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < (chosen.empty() ? width_ : chosen.size()); ++i) {
      const std::size_t position = chosen.empty() ? i : find(chosen[i]);
      if (!left_out[position]) positions.push_back(position);
    }
    if (positions.empty()) fail("every column is left out");
    return positions;
  }

 private:
  std::vector<std::string> names_;
  std::size_t width_;
  std::multimap<std::string, std::size_t> by_name_;
};

}  // namespace tenon::detail
