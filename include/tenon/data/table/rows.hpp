#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/table/source.hpp"

namespace tenon::detail {

/// One pass over a table, which decides of every line whether it is a row.
TENON_LAZY class TableRows {
 public:
  /// With `keep_empty`, a row of empty cells is one of missing values, unless no other kind follows it.
  /// Lines that are passed over are added to `skipped`.
  TableRows(const TableSource<>& source, bool keep_empty, std::vector<SkippedLine>* skipped = nullptr)
      : source_{&source},
        layout_{&source.layout},
        lines_{source.file, source.limits},
        keep_empty_{keep_empty},
        skipped_{skipped},
        no_cells_(layout_->types.size()) {}

  /// Moves to the next row. False at the end.
  bool next() {
    if (empty_rows_.empty() || at_ == empty_rows_.size()) {
      empty_rows_.clear();
      at_ = 0;
      if (!read_row()) return finish();
    } else {
      ++at_;
    }
    has_rows_ = true;
    return true;
  }

  /// Counts the rows, far faster than reading them, so that their memory can be taken once and exactly.
  std::size_t count(std::size_t bytes_per_cell) && {
    counting_ = true;
    std::size_t rows = 0;
    while (next()) source_->check_size(++rows * source_->columns.size() * bytes_per_cell);
    return rows;
  }

  [[nodiscard]] const Cells& cells() const { return at_ < empty_rows_.size() ? no_cells_ : cells_; }
  [[nodiscard]] std::uint64_t line() const {
    return at_ < empty_rows_.size() ? empty_rows_[at_] : lines_.number();
  }

 private:
  bool read_row() {
    for (;;) {
      if (lines_.next_number() < layout_->first_line ||
          is_requested(lines_.next_number(), source_->options)) {
        if (!skip_line()) return false;
        continue;
      }
      if (counting_ && skip_plain_row()) return true;
      const auto record = lines_.next(layout_->delimiter, cells_);
      if (!record) return false;
      if (filled_width(cells_) == 0) {
        // A spreadsheet leaves no "" behind, but that is how pandas writes a gap in its only column.
        if (layout_->types.size() == 1 && trimmed(*record) == "\"\"") return true;
        hold_empty_row(*record);
      } else if (is_comment(*record, layout_->delimiter) && skips_as_comment(*record)) {
        skip(lines_.number(), SkipReason::comment);
      } else if ((cells_[0].empty() || may_start_total(cells_[0].front())) && skips_as_total()) {
        skip(lines_.number(), SkipReason::total);
      } else {
        if (!fits_width(cells_, layout_->types.size()) || repeats_header()) refuse_row();
        return true;
      }
    }
  }

  // Passes the next line if, even unsplit, it can only be a row or an error.
  bool skip_plain_row() {
    const std::string_view rest = lines_.rest();
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos || rest.substr(0, end).find('"') != std::string_view::npos)
      return false;
    const char first = rest[rest.find_first_not_of(' ')];
    return static_cast<signed char>(first) > '#' && first != layout_->delimiter && !may_start_total(first) &&
           lines_.take(end);
  }

  static bool may_start_total(char c) {
    return c >= 'A' && std::string_view{"tTsSgGAM"}.find(c) != std::string_view::npos;
  }

  TENON_COLD bool skip_line() {
    const auto text = lines_.next();
    const std::uint64_t line = lines_.number();
    if (!text || (line >= layout_->header_line && line <= layout_->header_last_line)) return text.has_value();
    if (is_requested(line, source_->options)) {
      skip(line, SkipReason::requested);
    } else if (trimmed(*text).empty()) {
      skip(line, SkipReason::blank);
    } else if (text->find_first_not_of(std::string{' ', '"', layout_->delimiter}) == std::string_view::npos) {
      skip(line, SkipReason::empty_row);
    } else {
      skip(line, is_comment(*text, layout_->delimiter) ? SkipReason::comment : SkipReason::title);
    }
    return true;
  }

  void hold_empty_row(std::string_view record) {
    const bool blank = cells_.size() <= 1 && trimmed(record).empty();
    if (blank || !keep_empty_ || cells_.size() < layout_->types.size())
      return skip(lines_.number(), blank ? SkipReason::blank : SkipReason::empty_row);
    source_->check_size(empty_rows_.size() * sizeof(std::uint64_t));
    empty_rows_.push_back(lines_.number());
  }

  // A line that starts with '#' is a row if it fits the columns and '#' can be part of a name in the first.
  [[nodiscard]] TENON_COLD bool skips_as_comment(std::string_view record) const {
    const bool spans_lines = record.find('\n') != std::string_view::npos;
    if (source_->options.comments == true && spans_lines) refuse_open_quote(lines_.number());
    if (source_->options.comments || spans_lines) return source_->options.comments == true;
    const ColumnTypes<>& types = layout_->types;
    const auto [values, typos, words] = types.content(cells_, 1);
    const bool fits = fits_width(cells_, types.size());
    const bool spaced = is_spaced_comment(record, layout_->delimiter);
    const bool is_prose = layout_->delimiter == ' ' && (!fits || words > values);
    const bool is_rule =
        filled_width(cells_) == 1 && cells_[0].find_first_not_of('#') == std::string_view::npos;
    if (is_prose || is_rule) return true;
    if (types.holds_values(0)) {
      if (spaced || !fits || (values == 0 && cell_type(cells_[0].substr(1), {}) != types[0])) return true;
    } else if (!fits) {
      if (spaced || values == 0) return true;
    } else if (spaced) {
      if (words > values || filled_width(cells_) == 1) return true;
    } else if (words <= values && (filled_width(cells_) > 1 || types.size() == 1)) {
      return false;
    }
    fail("line ", lines_.number(),
         " could be a comment or a row; set TableOptions::comments to true or false");
  }

  // A label such as "Total" may mark a summary if no row of values follows, and no earlier row had that
  // label.
  [[gnu::noinline]] bool skips_as_total() {
    const std::string_view cell =
        *std::ranges::find_if(cells_, [](std::string_view text) { return !text.empty(); });
    if (cell.size() > 24 || !may_start_total(cell.front()) || !has_rows_ || !is_total_label(cell) ||
        source_->options.total_row == false)
      return false;
    const std::string label = lower_case(cell);
    if (ordinary_labels_.contains(label) || layout_->types.all_words()) return false;
    Cells below;
    split_record(lines_.rest().substr(0, lines_.rest().find('\n')), layout_->delimiter, below);
    const bool rows_go_on =
        layout_->types.content(below).values > 0 && std::ranges::none_of(below, is_total_label);
    if (rows_go_on && label != "subtotal" && label != "grand total") {
      ordinary_labels_.insert(label);
      return false;
    }
    if (source_->options.total_row == true) return true;
    fail("line ", lines_.number(), " ('", cell,
         "') could be a summary or a row; set TableOptions::total_row to true or false");
  }

  static bool is_total_label(std::string_view cell) {
    if (cell.ends_with(':')) cell.remove_suffix(1);
    const std::string label = lower_case(cell);
    return is_one_of(cell, {"All", "Mean", "Average"}) || label.starts_with("total ") ||
           is_one_of(label, {"total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt"});
  }

  // As where files were joined. Among values, the words of a header are refused as any others are.
  [[nodiscard]] bool repeats_header() const {
    const std::vector<std::string>& names = layout_->names;
    return names.size() > 1 && cells_[0] == names[0] && layout_->types.all_words() &&
           std::equal(names.begin(), names.end(), cells_.begin());
  }

  [[noreturn]] TENON_COLD void refuse_row() const {
    const std::size_t width = layout_->types.size();
    const std::size_t found = cells_.size() < width ? cells_.size() : filled_width(cells_);
    fail("line ", lines_.number(),
         fits_width(cells_, width) ? " repeats the header"
                                   : text(": expected ", width, " cells, found ", found),
         "; TableOptions::ignore_lines can leave a line out");
  }

  void skip(std::uint64_t line, SkipReason reason) {
    if (skipped_ == nullptr) return;
    source_->check_size(skipped_->size() * sizeof(SkippedLine));
    skipped_->push_back({line, reason});
  }

  TENON_COLD bool finish() {
    if (!has_rows_) fail("expected rows, found none");
    for (const std::uint64_t line : source_->options.ignore_lines) {
      if (line == 0 || line > lines_.number())
        fail("TableOptions::ignore_lines has ", line, ", but the lines are 1 to ", lines_.number());
    }
    if (skipped_ != nullptr && !empty_rows_.empty()) {
      // The empty rows at the end go among the other lines, in order.
      auto empty = empty_rows_.begin();
      for (const SkippedLine& other : std::exchange(*skipped_, {})) {
        while (empty != empty_rows_.end() && *empty < other.line) skip(*empty++, SkipReason::empty_row);
        skipped_->push_back(other);
      }
      while (empty != empty_rows_.end()) skip(*empty++, SkipReason::empty_row);
    }
    empty_rows_.clear();
    return false;
  }

  const TableSource<>* source_;
  const TableLayout* layout_;
  TextLines<> lines_;
  bool keep_empty_;
  std::vector<SkippedLine>* skipped_;
  Cells cells_, no_cells_;
  std::vector<std::uint64_t> empty_rows_;  // Those above `cells_`, which are given first.
  std::size_t at_ = 0;
  bool has_rows_ = false;
  bool counting_ = false;
  std::set<std::string> ordinary_labels_;
};

}  // namespace tenon::detail
