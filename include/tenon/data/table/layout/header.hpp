#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/table/layout/column_types.hpp"
#include "tenon/data/table/layout/sample.hpp"
#include "tenon/data/table/options.hpp"

namespace tenon::detail {

struct TableTop {
  const SampledRecord* header = nullptr;
  std::size_t headings = 0;   ///< How many of the lines are titles or the header.
  bool short_header = false;  ///< The header has no cell for the first column, as R writes it.
  bool has_row_names = false;
};

/// Finds the header among the first lines of a table that are neither empty nor comments. A line is a heading
/// only if it cannot be a row, and a row only if it cannot be the header. Anything between is refused.
TENON_LAZY class HeaderSearch {
 public:
  HeaderSearch(RecordList lines, const ColumnTypes<>& types, char delimiter, const TableOptions& options)
      : lines_{lines}, types_{&types}, width_{types.size()}, delimiter_{delimiter}, options_{&options} {}

  [[nodiscard]] TENON_COLD TableTop find() const {
    if (options_->header == false) return {};
    if (options_->header == true) {
      std::size_t at = 0;
      while (width_ > 2 && at + 2 < lines_.size() && filled(at) == 1) ++at;  // Titles.
      return filled(at) + 1 == width_ && filled(at) == cells(at).size() ? short_header(at) : header(at);
    }
    return types_->all_words() ? among_words() : above_values();
  }

 private:
  [[nodiscard]] const Cells& cells(std::size_t at) const { return lines_[at]->cells; }
  [[nodiscard]] std::size_t filled(std::size_t at) const { return filled_width(cells(at)); }
  [[nodiscard]] bool fits(std::size_t at) const { return fits_width(cells(at), width_); }
  [[nodiscard]] LineContent content(std::size_t at) const { return types_->content(cells(at)); }
  [[nodiscard]] TableTop header(std::size_t at) const { return {.header = lines_[at], .headings = at + 1}; }

  [[nodiscard]] std::size_t written(std::size_t at) const {
    return cells(at).size() - static_cast<std::size_t>(std::ranges::count(cells(at), ""));
  }

  // pandas and R leave the first heading empty.
  [[nodiscard]] bool is_full(std::size_t at) const {
    return fits(at) && written(at) + (cells(at)[0].empty() ? 1 : 0) == width_;
  }

  [[nodiscard]] bool has_gap_below(std::size_t at) const {
    const auto gap = [&](std::size_t i) {
      return i + 1 < lines_.size() ? lines_[i + 1]->line - lines_[i]->last_line : 1;
    };
    return gap(at) > gap(at + 1);  // Some files have a blank line after every line.
  }

  // Whether the options ask for a column by one of this line's words.
  [[nodiscard]] TENON_COLD bool is_asked_for(std::size_t at) const {
    const auto in_line = [&](const ColumnRef& column) {
      return !column.position && std::ranges::find(cells(at), column.name) != cells(at).end();
    };
    return std::ranges::any_of(options_->columns, in_line) || std::ranges::any_of(options_->drop, in_line);
  }

  // How many of this line's words are also in a row below, in the same column.
  [[nodiscard]] TENON_COLD std::size_t recurring(std::size_t at) const {
    std::size_t count = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      const auto has_it = [&](const SampledRecord* row) {
        return column < row->cells.size() && row->cells[column] == cells(at)[column] &&
               row->cells != cells(at);
      };
      const bool is_word = !types_->holds_values(column) && !cells(at)[column].empty();
      count += is_word && std::ranges::any_of(lines_.subspan(at + 1), has_it) ? 1 : 0;
    }
    return count;
  }

  [[noreturn]] void ask(std::size_t at) const {
    fail("line ", lines_[at]->line,
         " could be the header or a row; set TableOptions::header to true or false",
         at > 0 ? text(", and skip_lines to ", lines_[at]->line - 1) : "");
  }

  [[noreturn]] void refuse_width(std::size_t at, const char* options) const {
    fail("line ", lines_[at]->line, " has ", filled(at), filled(at) == 1 ? " heading" : " headings",
         ", but the rows have ", width_, " cells; set ", options);
  }

  [[nodiscard]] TENON_COLD TableTop above_values() const {
    std::size_t first_row = 0;
    std::size_t found = lines_.size(), earlier = found;  // The last two lines that could be the header.
    for (; first_row < lines_.size(); ++first_row) {
      const auto [values, typos, words] = content(first_row);
      const bool is_row = found < first_row || typos + words == 0 || 2 * values > written(first_row);
      if (fits(first_row) && values > 0 && is_row) break;
      if (values == 0 && words > 0 && is_full(first_row)) earlier = std::exchange(found, first_row);
    }
    if (found == lines_.size()) return without_full_header(first_row);
    const auto holds_words = [&](std::size_t at) {
      const auto [values, typos, words] = content(at);
      return fits(at) && values == 0 && (words > 0 || typos > 1);
    };
    if (earlier < found && !has_gap_below(found - 1) && !is_asked_for(found))
      refuse_two_headers(earlier, found);
    for (std::size_t at = found + 1; at < first_row; ++at) {
      if (holds_words(at)) refuse_two_headers(found, at);
    }
    if (found + 1 < first_row && is_only_dashes(found + 1)) {
      fail("line ", lines_[found + 1]->line,
           " could be a row of units or of missing values; put it in "
           "TableOptions::ignore_lines, or give '-' the code NAN");
    }
    // It could be a row with one stray word.
    if (2 * recurring(found) >= width_ - content(found).words && recurring(found) > 0 &&
        content(found).words == 1 && !is_asked_for(found))
      ask(found);
    return header(found);
  }

  // A dash is how a row of units says "none". It means a missing value if later rows have it too.
  [[nodiscard]] TENON_COLD bool is_only_dashes(std::size_t at) const {
    const auto dashes = [](const SampledRecord* line) {
      return static_cast<std::size_t>(std::count(line->cells.begin(), line->cells.end(), "-"));
    };
    return dashes(lines_[at]) == written(at) && !options_->codes.contains("-") &&
           std::ranges::none_of(lines_.subspan(at + 1), dashes);
  }

  [[noreturn]] void refuse_two_headers(std::size_t upper, std::size_t lower) const {
    const std::uint64_t first = lines_[upper]->line;
    const std::uint64_t second = lines_[lower]->line;
    fail("lines ", first, " and ", second,
         " both have words where values belong; set TableOptions::ignore_lines to {", second,
         "} if that is a row of units, or to {", first, "} if that is a title");
  }

  [[nodiscard]] TENON_COLD TableTop without_full_header(std::size_t first_row) const {
    // Titles end at the first line that could be a row.
    std::size_t top = 0;
    for (; top < first_row; ++top) {
      const auto [values, typos, words] = content(top);
      const bool only_words = values == 0 && words > 0;
      const bool could_be_row =
          fits(top) ? !only_words : values + typos > 0 && words == 0 && written(top) > 1;
      if (could_be_row) break;
    }
    if (top < lines_.size() && fits(top) && names_by_numbers(top)) return header(top);
    if (top > 0 && top < lines_.size()) {
      const std::size_t above = top - 1;
      const bool one_short =
          filled(above) + 1 == width_ && written(above) == filled(above) && !has_gap_below(above);
      if (one_short && (options_->row_names || delimiter_ != ' ' || !mostly(top, 0, is_fraction)))
        return short_header(above);
      if (written(above) > 1 && fits(above)) return header(above);
      if (written(above) > 1 && delimiter_ != ' ')
        refuse_width(
            above, "TableOptions::skip_lines if it is a title, or TableOptions::decimal for decimal commas");
    }
    return {.headings = top};
  }

  // The numbers of a line that look like names.
  struct NumberNames {
    std::size_t count = 0;
    bool from_zero = true;  ///< 0, 1, 2, as pandas names columns.
    bool years = true;      ///< Above columns that do not hold years.
    bool rising = true;     ///< Whole and rising, as wavelengths are, above columns of fractions.
  };

  [[nodiscard]] TENON_COLD NumberNames number_names(std::size_t at) const {
    NumberNames names;
    std::uint64_t previous = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      const std::string_view cell = cells(at)[column];
      if (!is_number(cell)) continue;
      std::uint64_t value = 0;
      names.rising =
          names.rising && parse_whole(cell, value) && value > previous && mostly(at + 1, column, is_fraction);
      names.years = names.years && is_year(cell) && !mostly(at + 1, column, is_year);
      names.from_zero = names.from_zero && cell == std::to_string(names.count);
      previous = value;
      ++names.count;
    }
    return names;
  }

  // Whether a line that fits the columns is their header all the same. That takes two signs, and one is a
  // doubt.
  [[nodiscard]] TENON_COLD bool names_by_numbers(std::size_t at) const {
    const auto [count, from_zero, years, rising] = number_names(at);
    const auto [values, typos, words] = content(at);
    const bool only_numbers = count == width_;
    const bool words_are_new = recurring(at) == 0 && values <= count && (is_full(at) || words > 0);
    const bool above_index = cells(at)[0].empty() && words_are_new && from_zero;
    const bool like_names =
        (from_zero && count >= 3) || (from_zero && count == 2 && (words_are_new || only_numbers)) ||
        (from_zero && only_numbers && mostly(at + 1, 0, is_fraction)) || (years && count >= 2) ||
        (years && count == 1 && words_are_new && !only_numbers) ||
        (rising && count >= 3 && words_are_new && !only_numbers);
    if ((above_index && first_column_counts(at + 1)) || (like_names && words > 0)) return true;
    if (!like_names && words + typos == 0 && !(above_index && (count == 0 || count + 1 == width_)))
      return false;
    if (!is_asked_for(at)) ask(at);
    return true;
  }

  static bool is_fraction(std::string_view cell) {
    return cell.find_first_of(".,") != std::string_view::npos && is_number(cell);
  }

  static bool is_year(std::string_view cell) {
    return cell.size() == 4 && only_digits(cell) && cell >= "1900" && cell <= "2100";
  }

  // Whether most of a column's cells from a line on, of those that are not missing, pass a test.
  [[nodiscard]] TENON_COLD bool mostly(std::size_t from, std::size_t column,
                                       bool (*test)(std::string_view)) const {
    int balance = 0;
    for (const SampledRecord* row : lines_.subspan(from)) {
      if (column < row->cells.size() && !is_missing(row->cells[column]))
        balance += test(row->cells[column]) ? 1 : -1;
    }
    return balance > 0;
  }

  // Whether the rows are numbered from 0 or from 1.
  [[nodiscard]] TENON_COLD bool first_column_counts(std::size_t from) const {
    if (from == lines_.size()) return false;
    const std::size_t first = cells(from)[0] == "1" ? 1 : 0;
    for (std::size_t at = from; at < lines_.size(); ++at) {
      if (cells(at)[0] != std::to_string(first + at - from)) return false;
    }
    return true;
  }

  [[nodiscard]] TENON_COLD TableTop short_header(std::size_t at) const {
    const auto quoted = [](const SampledRecord* record) { return trimmed(record->text).starts_with('"'); };
    // R quotes the headings and the row names, and does not pad the header.
    const bool from_r = cells(at).size() + 1 == width_ && std::ranges::all_of(lines_.subspan(at), quoted) &&
                        (width_ > 2 || delimiter_ == ' ');
    if (!from_r && !options_->row_names) {
      refuse_width(at,
                   "TableOptions::row_names if each row starts with its name, TableOptions::skip_lines if "
                   "the line is a title, or TableOptions::decimal for decimal commas");
    }
    return {.header = lines_[at], .headings = at + 1, .short_header = true, .has_row_names = true};
  }

  // Without values to tell them apart, a header is a line whose words do not recur, in a table whose words
  // do.
  [[nodiscard]] TENON_COLD TableTop among_words() const {
    std::size_t top = 0;
    while (top + 1 < lines_.size() && (!fits(top) || (written(top) == 1 && width_ > 1 && has_gap_below(top))))
      ++top;
    if (!fits(top)) return {};
    if (top > 0 && filled(top - 1) + 1 == width_ && !has_gap_below(top - 1) &&
        (width_ > 2 || lines_[top - 1]->text.starts_with('"')))
      return short_header(top - 1);
    const auto repeated = [&](const SampledRecord* row) { return row->cells == cells(top); };
    const bool is_row = 2 * recurring(top) > width_ || std::ranges::any_of(lines_.subspan(top + 1), repeated);
    if (top > 0 && !fits(top - 1) && (is_row || top + 1 == lines_.size())) {
      refuse_width(
          top - 1,
          "TableOptions::skip_lines if it is a title, or TableOptions::delimiter to '\\n' for one column");
    }
    if (is_row) return {.headings = top};
    bool words_recur = top + 1 == lines_.size();
    for (std::size_t at = top + 1; at < lines_.size() && !words_recur; ++at) {
      const auto same = [&](const SampledRecord* row) { return row->cells == cells(at); };
      words_recur = fits(at) && (recurring(at) > 0 || std::ranges::any_of(lines_.subspan(at + 1), same));
    }
    const bool plausible =
        words_recur && is_full(top) && recurring(top) == 0 && std::ranges::none_of(cells(top), is_number<>);
    if (!plausible && !is_asked_for(top)) ask(top);
    return header(top);
  }

  RecordList lines_;
  const ColumnTypes<>* types_;
  std::size_t width_;
  char delimiter_;
  const TableOptions* options_;
};

}  // namespace tenon::detail
