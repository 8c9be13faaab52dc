#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/data/io/folder.hpp"
#include "tenon/data/table/options.hpp"
#include "tenon/data/table/text/cell_date.hpp"
#include "tenon/data/table/text/cell_number.hpp"

namespace tenon::detail {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Whether a cell spells a missing value among numbers, booleans or dates.
inline bool is_missing(std::string_view cell) {
  return cell.empty() ||
         (cell.size() <= 4 && is_one_of(lower_case(cell), {"nan", "-nan", "na", "n/a", "#n/a", "<na>", "nat",
                                                           "null", "none", "?", "-", "."}));
}

/// Fewer spellings count among words, where "none", "Na" and "-" may be meant.
inline bool is_missing_category(std::string_view cell) {
  return cell.size() <= 4 &&
         is_one_of(cell, {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "?"});
}

/// A label in lower case, with plain spaces.
inline std::string folded(std::string_view label) {
  std::string plain;
  while (!label.empty()) {
    if (take_prefix(label, "\u00a0")) {
      plain += ' ';
    } else {
      plain += std::exchange(label, label.substr(1)).front();
    }
  }
  return lower_case(plain);
}

TENON_LAZY inline std::optional<bool> parse_boolean(std::string_view cell) {
  if (cell.size() > 5) return std::nullopt;
  const std::string word = lower_case(cell);
  if (is_one_of(word, {"true", "yes"})) return true;
  if (is_one_of(word, {"false", "no"})) return false;
  return std::nullopt;
}

TENON_LAZY inline std::optional<double> code_of(std::string_view cell, const WordCodes& codes) {
  if (codes.empty()) return std::nullopt;
  const auto code = cell.find('"') == std::string_view::npos ? codes.find(cell) : codes.find(cell_text(cell));
  return code == codes.end() ? std::nullopt : std::optional{code->second};
}

/// What a cell holds, taken by itself. Nothing stands for a missing value.
TENON_LAZY inline std::optional<ColumnType> cell_type(std::string_view cell, const WordCodes& codes) {
  if (const auto code = code_of(cell, codes))
    return std::isnan(*code) ? std::nullopt : std::optional{ColumnType::number};
  if (is_missing(cell)) return std::nullopt;
  if (is_number(cell)) return ColumnType::number;
  if (parse_boolean(cell)) return ColumnType::boolean;
  return parse_date(cell).any() ? ColumnType::date : ColumnType::category;
}

/// Judges a column's type from its cells.
TENON_LAZY class TypeTally {
 public:
  /// Counts a spelling that `count` cells share.
  void add(std::string_view cell, const WordCodes& codes, std::size_t count = 1) {
    const auto type = cell_type(cell, codes);
    if (!type) return;
    cells_[static_cast<std::size_t>(*type)] += count;
    ++spellings_[static_cast<std::size_t>(*type)];
    if (type == ColumnType::number && !only_digits(cell)) only_digits_ = false;
  }

  /// Nothing if every cell is missing. A column of numbers or dates stays one despite stray words, so that
  /// they are refused. Words are no strays if they are varied, and either most of the cells or, as in a
  /// column of ticket numbers or of "1", "2" and "3+", a fair share among plain digits.
  [[nodiscard]] std::optional<ColumnType> type() const {
    const auto sum = [](const Counts& counts) { return counts[0] + counts[1] + counts[2] + counts[3]; };
    const auto of = [](const Counts& counts, ColumnType type) {
      return counts[static_cast<std::size_t>(type)];
    };
    if (sum(cells_) == 0) return std::nullopt;
    if (of(cells_, ColumnType::boolean) == sum(cells_)) return ColumnType::boolean;
    const ColumnType usual =
        of(cells_, ColumnType::date) > of(cells_, ColumnType::number) ? ColumnType::date : ColumnType::number;
    const std::size_t words = sum(cells_) - of(cells_, usual);
    const bool varied = 10 * (sum(spellings_) - of(spellings_, usual)) > of(spellings_, usual);
    const bool fair_share =
        usual == ColumnType::number && only_digits_ && words >= 3 && 20 * words >= sum(cells_);
    return varied && (2 * words > sum(cells_) || fair_share) ? ColumnType::category : usual;
  }

 private:
  using Counts = std::array<std::size_t, 4>;
  Counts cells_{};
  Counts spellings_{};
  bool only_digits_ = true;
};

}  // namespace tenon::detail
