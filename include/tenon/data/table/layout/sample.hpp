#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/table/options.hpp"
#include "tenon/data/table/text/cell_type.hpp"
#include "tenon/data/table/text/cells.hpp"
#include "tenon/data/table/text/text_lines.hpp"

namespace tenon::detail {

struct SampledRecord {
  std::uint64_t line, last_line;
  std::string_view text;
  Cells cells;
  bool has_hash, spaced;  ///< It starts with '#', or with "# ".
};

TENON_LAZY inline bool is_requested(std::uint64_t line, const TableOptions& options) {
  return line <= options.skip_lines ||
         std::binary_search(options.ignore_lines.begin(), options.ignore_lines.end(), line);
}

/// The start of a table, split into records: all that is above the rows, and enough rows to judge by.
TENON_LAZY class TableSample {
 public:
  TENON_COLD TableSample(TextLines<> lines, const TableOptions& options) : delimiter{options.delimiter} {
    while (lines.next_number() <= options.skip_lines && lines.next()) continue;
    first_line_ = lines.next_number();
    const bool may_hint = !is_requested(first_line_, options);
    if (const std::string_view top = lines.rest().substr(0, 6); may_hint && top.starts_with("sep=")) {
      if (top.size() == 6 && top[5] == '\n' && !delimiter) delimiter = top[4];  // Excel's hint.
      hint_line = first_line_++;
      lines.next();
    }
    const std::string candidates = delimiter ? std::string{*delimiter} : std::string{"\n\t;|, "};
    const auto ends_in_quotes = [&](char candidate) {
      return split(candidate, records) && records.size() < 3;
    };
    // A cell of many lines may take up all of the usual sample.
    for (std::size_t scale = 1; read_more(lines, options, scale) && scale < 512; scale *= 8) {
      if (std::ranges::none_of(options.delimiter ? candidates : "\t;|,", ends_in_quotes)) break;
    }
    choose_delimiter(candidates, options);
    if (ends_in_quotes(*delimiter)) refuse_open_quote(*split(*delimiter, records));
  }
  TableSample(const TableSample&) = delete;  // The records view its text.
  TableSample& operator=(const TableSample&) = delete;

  std::optional<char> delimiter;
  std::size_t cells_per_row = 1;       ///< The usual number, with any empty cells at the end.
  std::vector<SampledRecord> records;  ///< Without blank lines.
  std::uint64_t hint_line = 0;

 private:
  static constexpr std::size_t enough_rows = 200;

  // Reads fewer lines if they are long, and more if they start with '#'. False if the file ends first.
  TENON_COLD bool read_more(TextLines<>& lines, const TableOptions& options, std::size_t scale) {
    const std::size_t enough_bytes = scale << 18;
    for (std::size_t rows = 0; rows < enough_rows * scale && (rows < 8 || text_.size() < enough_bytes);) {
      const auto line = lines.next();
      if (!line) return false;
      const bool requested = is_requested(lines.number(), options);
      text_.append(requested ? "" : *line) += '\n';
      const bool may_be_row = !requested && !trimmed(*line).empty() && !is_comment(*line);
      if (may_be_row || text_.size() > 16 * enough_bytes) ++rows;
    }
    return true;
  }

  // Stops at a quotation mark that is not closed, and gives its line.
  TENON_COLD std::optional<std::uint64_t> split(char candidate, std::vector<SampledRecord>& out) const {
    out.clear();
    std::uint64_t line = first_line_;
    Cells cells;
    for (std::string_view rest = text_; !rest.empty(); ++line) {
      RecordExtent extent = split_record(rest, candidate, cells);
      if (!extent.closed && !is_comment(rest, candidate)) return line;
      if (!extent.closed) split_cells(rest.substr(0, extent.size = rest.find('\n')), candidate, cells);
      const std::string_view record = rest.substr(0, extent.size);
      const std::uint64_t first = std::exchange(line, line + extent.breaks);
      if (!trimmed(record).empty() || cells.size() > 1)
        out.push_back({first, line, record, cells, is_comment(record, candidate),
                       is_spaced_comment(record, candidate)});
      rest.remove_prefix(std::min(extent.size + 1, rest.size()));
    }
    return std::nullopt;
  }

  // How well a record is explained by splitting it so: most by values, and less by blanks, which prose has
  // too.
  TENON_COLD static double merit(const SampledRecord& record, char candidate, double share,
                                 const TableOptions& options) {
    const auto cut_short = [](std::string_view cell) {
      return cell.starts_with('"') && !cell.starts_with("\"\"");
    };
    if (std::ranges::any_of(record.cells, cut_short)) return 0;
    if (candidate == ' ') return 0.5 + 1.2 * share;
    if (candidate != no_delimiter) return 1 + share;
    const std::string_view text = trimmed(record.text);
    const std::string_view cell = record.cells[0];
    const bool number = is_number(cell);
    const char* const marks = !number ? "\t;|," : options.decimal == ',' ? " " : " ,";
    const bool splits = text.starts_with('"') ? cell.find('"') != std::string_view::npos
                                              : text.find_first_of(marks) != std::string_view::npos;
    if (splits) return 0;
    return share == 1 ? 2 : 0.49;
  }

  // Finds the delimiter and number of cells that explain the most lines best. Earlier candidates win ties.
  TENON_COLD void choose_delimiter(const std::string& candidates, const TableOptions& options) {
    struct Explained {
      double merit = 0;
      bool headings = false, values = false;
    };
    double best = 0;
    delimiter = candidates.front();
    for (const char candidate : candidates) {
      if (text_.find(candidate) == std::string::npos && candidate != ' ') continue;
      split(candidate, records);
      std::map<std::size_t, Explained> by_width;
      for (const SampledRecord& record : records) {
        const std::size_t width = record.cells.size();
        if (filled_width(record.cells) == 0 || (width == 1 && candidate != no_delimiter)) continue;
        const double share = share_of_values(record.cells, options.codes);
        if (record.has_hash && options.comments.value_or(share == 0 || record.spaced)) continue;
        Explained& explained = by_width[width];
        explained.merit += merit(record, candidate, share, options) *
                           static_cast<double>(1 + record.last_line - record.line);
        (share == 0 ? explained.headings : explained.values) = true;
      }
      for (const auto& [width, explained] : by_width) {
        const double score = explained.merit * (explained.headings && explained.values ? 1.5 : 1);
        if (score < best || (score == best && candidate != delimiter)) continue;
        best = score;
        delimiter = candidate;
        cells_per_row = width;
      }
    }
  }

  TENON_COLD static double share_of_values(const Cells& cells, const WordCodes& codes) {
    const std::size_t count = std::min<std::size_t>(cells.size(), 32);
    double values = 0;
    for (std::size_t i = 0; i < count; ++i)
      values += cell_type(cells[i], codes) != ColumnType::category ? 1 : 0;
    return values / static_cast<double>(count);
  }

  std::string text_;
  std::uint64_t first_line_ = 1;
};

}  // namespace tenon::detail
