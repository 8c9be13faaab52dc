#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/table/rows.hpp"
#include "tenon/data/table/source.hpp"
#include "tenon/data/table/text/cell_type.hpp"

namespace tenon::detail {

inline constexpr double missing_value = std::numeric_limits<double>::quiet_NaN();

/// A cell of a chosen column, with its place for errors.
struct PlacedCell {
  std::string_view text;
  std::size_t column;
  std::uint64_t line;
};

/// Turns cells into values. A file has one decimal mark and one order of day and month. The first cell that
/// depends on either has it looked up, from the first in the file that can be read in only one way.
TENON_LAZY class CellReader {
 public:
  explicit CellReader(const TableSource<>& source)
      : source_{&source},
        decimal_{source.options.decimal.value_or('\0')},
        day_first_{source.options.day_first},
        units_(source.columns.size()) {}

  /// Zero until a cell has needed it.
  [[nodiscard]] char decimal() const { return decimal_; }

  /// The cell as a value of that type, NaN if it is missing, or nothing if it is of another type.
  [[gnu::noinline]] std::optional<double> read(const PlacedCell& cell, ColumnType type) {
    if (const WordCodes& codes = source_->columns[cell.column].codes; !codes.empty()) {
      if (const auto code = code_of(cell.text, codes)) return code;
    }
    if (cell.text.empty()) return missing_value;
    std::optional<double> value;
    if (type == ColumnType::number) value = number(cell);
    if (type == ColumnType::date) value = date(cell);
    if (type == ColumnType::boolean) value = parse_boolean(cell.text);
    return !value && is_missing(cell.text) ? missing_value : value;
  }

  [[nodiscard]] TENON_COLD std::string describe(const PlacedCell& cell) const {
    const ChosenColumn& column = source_->columns[cell.column];
    const std::string name = source_->names.empty() ? "" : " ('" + column.name + "')";
    return text("line ", cell.line, ", column ", column.cell + 1, name, ": '", cell.text.substr(0, 60), "'");
  }

 private:
  std::optional<double> number(const PlacedCell& cell) {
    double value = 0;
    if (decimal_ == '.' && parse_plain_number(cell.text, value)) return value;
    if (decimal_ == '\0' && cell.text.find_first_of(".,") != std::string_view::npos && is_number(cell.text))
      decimal_ = find_decimal_mark(cell);
    const SpelledNumber spelled = respell_number(cell.text, decimal_ == ',' ? ',' : '.');
    if (!parse_whole(spelled.plain, value)) {
      if (is_number(cell.text))
        fail(describe(cell), " is not a number where the decimal mark is '", decimal_, "'");
      return std::nullopt;
    }
    std::string_view& unit = units_[cell.column];
    if (unit.empty()) unit = spelled.unit;
    if (!spelled.unit.empty() && spelled.unit != unit)
      fail(describe(cell), " is in ", spelled.unit, ", but earlier rows are in ", unit);
    return value;
  }

  std::optional<double> date(const PlacedCell& cell) {
    const DateReadings readings = parse_date(cell.text);
    if (readings.day_first == readings.month_first) return readings.day_first;
    if (!day_first_ && !readings.dotted) day_first_ = find_day_first(cell);
    const bool day_first = readings.dotted ? source_->options.day_first.value_or(true) : *day_first_;
    const std::optional<double> value = day_first ? readings.day_first : readings.month_first;
    if (!value) {
      fail(describe(cell), " is not a date where the ", day_first ? "day" : "month",
           " comes first; see TableOptions::day_first");
    }
    return value;
  }

  // The first answer that `judge` has for a cell of this column, or of another of that type.
  template <class Judge>
  [[nodiscard]] std::optional<bool> first_verdict(const PlacedCell& cell, ColumnType type,
                                                  Judge judge) const {
    for (TableRows<> rows{*source_, false}; rows.next();) {
      for (std::size_t i = 0; i < source_->columns.size(); ++i) {
        const ChosenColumn& column = source_->columns[i];
        if (i != cell.column && column.type != type) continue;
        if (const std::optional<bool> verdict = judge(rows.cells()[column.cell])) return verdict;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] char find_decimal_mark(const PlacedCell& cell) const {
    const auto point =
        first_verdict(cell, ColumnType::number, [&](std::string_view other) -> std::optional<bool> {
          const std::size_t mark = other.find_first_of(".,");
          if (mark == std::string_view::npos) return std::nullopt;
          const bool with_point = parse_number<double>(other, '.').has_value();
          if (with_point != parse_number<double>(other, ',').has_value()) return with_point;
          // "1.234" is in doubt only among semicolons, which are what countries with decimal commas use.
          if (with_point && other[mark] == '.' && source_->layout.delimiter != ';') return true;
          return std::nullopt;
        });
    if (!point) fail(describe(cell), " could have decimals or thousands; set TableOptions::decimal");
    return *point ? '.' : ',';
  }

  [[nodiscard]] bool find_day_first(const PlacedCell& cell) const {
    const auto day_first =
        first_verdict(cell, ColumnType::date, [](std::string_view other) -> std::optional<bool> {
          const DateReadings readings = parse_date(other);
          if (readings.day_first.has_value() == readings.month_first.has_value()) return std::nullopt;
          return readings.day_first.has_value();
        });
    if (!day_first)
      fail(describe(cell), " could have the day or the month first; set TableOptions::day_first");
    return *day_first;
  }

  const TableSource<>* source_;
  char decimal_;
  std::optional<bool> day_first_;
  std::vector<std::string_view> units_;
};

}  // namespace tenon::detail
