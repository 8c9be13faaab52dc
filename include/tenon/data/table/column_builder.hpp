#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/table/cell_reader.hpp"
#include "tenon/data/table/data_frame.hpp"
#include "tenon/data/table/source.hpp"
#include "tenon/data/table/text/short_number.hpp"
#include "tenon/data/table/text/spellings.hpp"

namespace tenon::detail {

/// Builds a column. Numbers and dates are read as they come, where the first rows suggest them. In any other
/// column, and where the suggestion was wrong, spellings are gathered, and the type is judged from all of
/// them.
TENON_LAZY class ColumnBuilder {
 public:
  ColumnBuilder(const ChosenColumn& chosen, std::size_t rows, bool by_spelling)
      : chosen_{&chosen},
        column_{.name = chosen.name, .type = chosen.type.value_or(ColumnType::category)},
        by_spelling_{by_spelling || column_.type == ColumnType::category ||
                     column_.type == ColumnType::boolean},
        plain_{!by_spelling_ && chosen.codes.empty()} {
    column_.values.reserve(rows);
    os::prefer_huge_pages(column_.values.data(), rows * sizeof(double));
  }

  void add(std::string_view cell, std::size_t index, std::uint64_t line, CellReader<>& reader) {
    if (by_spelling_) return spellings_.add(cell, line, column_.values);
    double value = 0;
    if (!plain_ || !read_plain(cell, reader.decimal(), value)) value = read_any({cell, index, line}, reader);
    column_.values.push_back(value);
  }

  /// Whether a cell did not fit, so that the column must be read again by spelling.
  [[nodiscard]] bool misjudged() const { return misjudged_; }
  [[nodiscard]] std::size_t text_bytes() const { return spellings_.bytes(); }

  TENON_COLD TableColumn finish(std::size_t index, CellReader<>& reader) && {
    if (!by_spelling_) return std::move(column_);
    spellings_.flush(column_.values);
    if (!chosen_->type_is_given) column_.type = judge_type();
    std::vector<double> meanings;
    std::vector<std::string>& texts = spellings_.texts;
    meanings.reserve(texts.size());
    std::size_t categories = 0;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const PlacedCell cell{texts[i], index, spellings_.entries[i].first_line};
      if (column_.type != ColumnType::category) {
        const std::optional<double> value = reader.read(cell, column_.type);
        if (!value) refuse_stray(cell, reader);
        meanings.push_back(*value);
      } else if (is_category(cell, reader)) {
        if (cell.text.find('"') != std::string_view::npos) texts[i] = cell_text(cell.text);
        if (categories != i) texts[categories] = std::move(texts[i]);
        meanings.push_back(static_cast<double>(categories++));
      } else {
        meanings.push_back(missing_value);
      }
    }
    texts.resize(categories);
    column_.categories = std::move(texts);
    if (column_.type == ColumnType::category && !chosen_->type_is_given) merge_labels(meanings);
    for (double& value : column_.values) value = meanings[static_cast<std::size_t>(value)];
    spellings_ = {};
    return std::move(column_);
  }

 private:
  bool read_plain(std::string_view cell, char decimal, double& value) const {
    if (column_.type == ColumnType::number) return parse_short_number(cell, decimal, value);
    const std::optional<double> date = parse_iso_date(cell);
    value = date.value_or(0);
    return date.has_value();
  }

  // Whole numbers that a double would round are ids, which only their spelling keeps apart.
  static bool is_long_id(std::string_view cell) {
    take_prefix(cell, "-");
    double value = 0;
    return cell.size() > 15 && only_digits(cell) && parse_whole(cell, value) && value >= 0x1p53;
  }

  [[gnu::noinline]] double read_any(const PlacedCell& cell, CellReader<>& reader) {
    if (misjudged_) return 0;
    const std::optional<double> value = reader.read(cell, column_.type);
    if (!value && chosen_->type_is_given) refuse_stray(cell, reader);
    misjudged_ = !value || (!chosen_->type_is_given && is_long_id(cell.text));
    return value.value_or(0);
  }

  // Ten thousand spellings from all over the column that are all words settle it, however many more there
  // are.
  [[nodiscard]] bool holds_only_names() {
    const std::vector<std::string>& texts = spellings_.texts;
    const std::size_t step = texts.size() / 10'000;
    for (std::size_t i = 0; step > 0 && i < texts.size(); i += step) {
      if (cell_type(texts[i], chosen_->codes).value_or(ColumnType::category) != ColumnType::category)
        return false;
    }
    return step > 0;
  }

  [[nodiscard]] ColumnType judge_type() {
    if (holds_only_names()) return ColumnType::category;
    TypeTally<> tally;
    bool long_ids = false, fractions = false, words = false;
    for (std::size_t i = 0; i < spellings_.texts.size(); ++i) {
      const std::string& text = spellings_.texts[i];
      tally.add(text, chosen_->codes, spellings_.entries[i].count);
      long_ids = long_ids || is_long_id(text);
      fractions = fractions || text.find('.') != std::string::npos || text.find(',') != std::string::npos;
      words = words || (!is_missing_category(text) && !code_of(text, chosen_->codes));
    }
    if (long_ids && !fractions) return ColumnType::category;
    return tally.type().value_or(words ? ColumnType::category : ColumnType::number);
  }

  /// Or else a missing value.
  [[nodiscard]] bool is_category(const PlacedCell& cell, const CellReader<>& reader) const {
    const auto code = code_of(cell.text, chosen_->codes);
    if (code ? std::isnan(*code) : is_missing_category(cell.text)) return false;
    if (std::ranges::any_of(cell.text, [](char c) { return (c & 0x80) != 0; }) && !to_utf8(cell.text))
      fail(reader.describe(cell), " is not valid UTF-8; save the table as UTF-8");
    return true;
  }

  // Among a few labels, "Male" and "male" are one, in the commoner spelling. Codes such as "a" and "A"
  // differ.
  TENON_COLD void merge_labels(std::vector<double>& meanings) {
    constexpr std::size_t most_labels = 100;
    if (column_.categories.size() > most_labels) return;
    std::vector<std::string> labels, keys;
    std::vector<std::size_t> counts;
    for (std::size_t i = 0; i < meanings.size(); ++i) {
      if (std::isnan(meanings[i])) continue;
      const std::string& label = column_.categories[static_cast<std::size_t>(meanings[i])];
      const std::string key = label.size() >= 3 && !has_digit(label) ? folded(label) : label;
      const auto at = static_cast<std::size_t>(std::find(keys.begin(), keys.end(), key) - keys.begin());
      if (at == keys.size()) keys.push_back(key);
      labels.resize(keys.size());
      counts.resize(keys.size());
      if (spellings_.entries[i].count > counts[at]) labels[at] = label;
      counts[at] = std::max(counts[at], spellings_.entries[i].count);
      meanings[i] = static_cast<double>(at);
    }
    column_.categories = std::move(labels);
  }

  [[noreturn]] TENON_COLD void refuse_stray(const PlacedCell& cell, const CellReader<>& reader) const {
    fail(reader.describe(cell), " is not a ", name_of(column_.type),
         "; TableOptions::codes can give it a number or mark it as missing, types can make the column one of "
         "categories, and ignore_lines can leave the line out");
  }

  const ChosenColumn* chosen_;
  TableColumn column_;
  bool by_spelling_, plain_;
  bool misjudged_ = false;
  Spellings<> spellings_;
};

}  // namespace tenon::detail
