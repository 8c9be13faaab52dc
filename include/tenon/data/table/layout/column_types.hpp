#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/table/layout/sample.hpp"
#include "tenon/data/table/text/cell_type.hpp"
#include "tenon/data/table/text/cells.hpp"

namespace tenon::detail {

using RecordList = std::span<const SampledRecord* const>;

/// What a line has in the columns of numbers, booleans and dates, which is how a row differs from a heading.
struct LineContent {
  std::size_t values = 0;  ///< Cells of their column's type.
  std::size_t typos = 0;   ///< Cells such as "1O.5" among numbers.
  std::size_t words = 0;   ///< Any others that are not missing.
};

/// The type of each of a file's columns, as far as some of its rows show it.
TENON_LAZY class ColumnTypes {
 public:
  ColumnTypes() = default;

  TENON_COLD ColumnTypes(RecordList rows, std::size_t width, const WordCodes& codes) : codes_{codes} {
    std::vector<TypeTally<>> tallies(width);
    for (const SampledRecord* row : rows) {
      if (!fits_width(row->cells, width)) continue;
      for (std::size_t i = 0; i < width; ++i) tallies[i].add(row->cells[i], codes);
    }
    for (const TypeTally<>& tally : tallies) types_.push_back(tally.type());
  }

  /// Nothing if all its values are missing.
  std::optional<ColumnType> operator[](std::size_t column) const { return types_[column]; }
  [[nodiscard]] std::size_t size() const { return types_.size(); }

  [[nodiscard]] bool holds_values(std::size_t column) const {
    return types_[column].value_or(ColumnType::category) != ColumnType::category;
  }

  [[nodiscard]] bool all_words() const {
    return std::ranges::all_of(types_, [](auto type) { return !type || type == ColumnType::category; });
  }

  [[nodiscard]] TENON_COLD LineContent content(const Cells& cells, std::size_t first = 0) const {
    LineContent found;
    for (std::size_t i = first; i < std::min(cells.size(), size()); ++i) {
      const auto type = holds_values(i) ? cell_type(cells[i], codes_) : std::nullopt;
      if (!type) continue;
      const std::size_t start = std::min(cells[i].find_first_not_of("+-.,"), cells[i].size() - 1);
      const bool typo = type == ColumnType::category && is_digit(cells[i][start]);
      ++(type == types_[i] ? found.values : typo ? found.typos : found.words);
    }
    return found;
  }

 private:
  std::vector<std::optional<ColumnType>> types_;
  WordCodes codes_;
};

}  // namespace tenon::detail
