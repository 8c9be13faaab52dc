#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/table/cell_reader.hpp"
#include "tenon/data/table/rows.hpp"
#include "tenon/data/table/source.hpp"
#include "tenon/data/table/text/short_number.hpp"

namespace tenon::detail {

/// Below this, a double holds every whole number.
inline constexpr double exact_integers = 0x1p53;

/// Whether casting a number that was read as a double gives what reading it as a `T` would.
template <Storable T>
bool narrows_exactly(double value) {
  return std::same_as<T, float> ? rounds_safely_to_float(value)
                                : std::abs(value) < exact_integers && fits<T>(value);
}

/// One pass over a table, as rows of `T`.
template <Storable T>
class NumericRows {
 public:
  /// `merged` gets the index of each value that is spelled unlike the one above it, but is rounded to the
  /// same.
  explicit NumericRows(std::shared_ptr<const TableSource<>> source,
                       std::vector<SkippedLine>* skipped = nullptr,
                       std::vector<std::size_t>* merged = nullptr)
      : source_{std::move(source)},
        rows_{*source_, source_->options.allow_missing, skipped},
        reader_{*source_},
        merged_{merged} {
    for (const ChosenColumn& column : source_->columns) {
      if (column.type_is_given && column.type == ColumnType::category)
        fail("column '", column.name, "' is to hold categories, which only read_frame reads");
      // Words are refused, and the first of them is the one to name.
      const auto type = column.type == ColumnType::category ? ColumnType::number : column.type;
      columns_.push_back(
          {.cell = column.cell, .type = type, .plain = type == ColumnType::number && column.codes.empty()});
    }
  }

  bool next() { return rows_.next(); }

  void read(std::span<T> row) {
    const std::string_view* const cells = rows_.cells().data();
    const Column* const columns = columns_.data();
    const char decimal = reader_.decimal();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string_view cell = cells[columns[i].cell];
      if (!columns[i].plain || !parse_short_number(cell, decimal, row[i])) [[unlikely]]
        row[i] = read_any({cell, i, rows_.line()});
    }
    ++count_;
  }

 private:
  struct Column {
    std::size_t cell;
    std::optional<ColumnType> type;
    bool plain;
    // The latest value that was too large for `T` to be sure of.
    std::size_t large_row = 0;
    T large{};
    std::string large_text{};
  };

  [[gnu::noinline]] T read_any(const PlacedCell& cell) {
    Column& column = columns_[cell.column];
    if (double value = 0; column.plain && reader_.decimal() == '.' && parse_plain_number(cell.text, value) &&
                          narrows_exactly<T>(value))
      return static_cast<T>(value);
    const WordCodes& codes = source_->columns[cell.column].codes;
    if (!column.type) {
      column.type = cell_type(cell.text, codes);
      if (column.type == ColumnType::category) column.type = ColumnType::number;
      column.plain = column.type == ColumnType::number && codes.empty();
    }
    const ColumnType type = column.type.value_or(ColumnType::number);
    const std::optional<double> value = reader_.read(cell, type);
    if (!value) {
      fail(reader_.describe(cell), " is not a ", name_of(type),
           "; TableOptions::codes can give a word a number, drop can leave a column out, and read_frame "
           "reads categories");
    }
    if (std::isnan(*value)) {
      if (std::floating_point<T> && source_->options.allow_missing)
        return std::numeric_limits<T>::quiet_NaN();
      fail(reader_.describe(cell),
           " is a missing value; TableOptions::allow_missing reads those as NaN into floats");
    }
    if constexpr (!std::same_as<T, bool>) {
      if (type == ColumnType::number && !narrows_exactly<T>(*value) && !code_of(cell.text, codes)) {
        const char decimal = reader_.decimal() == ',' ? ',' : '.';
        if (const auto exact = parse_number<T>(cell.text, decimal)) {
          note_merging(cell, *exact);
          return *exact;
        }
      }
    }
    // Also "3.0" as an integer, or 1e-50 as a float.
    if (!fits<T>(*value) || (std::integral<T> && std::abs(*value) >= exact_integers) ||
        (type == ColumnType::date &&
         std::abs(static_cast<double>(static_cast<T>(*value)) - *value) * seconds_per_day > 0.5)) {
      fail(reader_.describe(cell), " is a ", name_of(type), " that ", dtype_of<T>().name(), " cannot hold");
    }
    return static_cast<T>(*value);
  }

  void note_merging(const PlacedCell& cell, T rounded) {
    if (!std::floating_point<T> || merged_ == nullptr) return;
    Column& column = columns_[cell.column];
    if (column.large_row + 1 == count_ && column.large == rounded && column.large_text != cell.text)
      merged_->push_back(count_ * columns_.size() + cell.column);
    column.large_row = count_;
    column.large = rounded;
    column.large_text = cell.text;
  }

  std::shared_ptr<const TableSource<>> source_;
  TableRows<> rows_;
  CellReader<> reader_;
  std::vector<Column> columns_;
  std::vector<std::size_t>* merged_;
  std::size_t count_ = 0;
};

}  // namespace tenon::detail
