#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/adaptors/split.hpp"
#include "tenon/data/table/options.hpp"

namespace tenon {

struct TableColumn {
  std::string name;  ///< Its position in the file, if that has no header.
  ColumnType type = ColumnType::number;
  /// One for each row: a number, 0 or 1, days since 1970, or an index into `categories`. NaN if it is
  /// missing.
  std::vector<double> values{};
  std::vector<std::string> categories{};  ///< In the order in which the file first has them.

  [[nodiscard]] std::size_t missing() const;

  /// One of `values` as text, which is empty if it is missing.
  TENON_LAZY_ENTRY [[nodiscard]] std::string spell(double value) const;

  TENON_LAZY_ENTRY [[nodiscard]] std::string text(std::size_t row) const;
};

/// A table whose columns each have a type.
struct DataFrame {
  std::vector<TableColumn> columns{};
  std::vector<std::uint64_t> lines{};  ///< The line of the file on which each row begins.
  std::vector<SkippedLine> skipped{};  ///< Every line that is neither the header nor a row.
  std::string source{};                ///< The file, for error messages.
  bool has_names = true;               ///< False if the columns are only numbered.

  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns.front().values.size(); }

  TENON_LAZY_ENTRY [[nodiscard]] TENON_COLD std::vector<std::string> names() const;

  TENON_LAZY [[nodiscard]] const TableColumn& operator[](const ColumnRef& column) const& {
    return columns[position(column)];
  }
  TENON_LAZY [[nodiscard]] TableColumn& operator[](const ColumnRef& column) & {
    return columns[position(column)];
  }
  TENON_LAZY [[nodiscard]] TableColumn operator[](const ColumnRef& column) const&& { return (*this)[column]; }

  /// A frame of these rows, in this order.
  TENON_LAZY_ENTRY [[nodiscard]] TENON_COLD DataFrame select(std::span<const std::size_t> chosen) const;

 private:
  TENON_LAZY_ENTRY [[nodiscard]] TENON_COLD std::size_t position(const ColumnRef& column) const;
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
    std::sort(chosen.begin(), chosen.end());
    return frame.select(chosen);
  };
  return {part(sides.train), part(sides.held_out)};
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/table/data_frame.ipp"
#endif
