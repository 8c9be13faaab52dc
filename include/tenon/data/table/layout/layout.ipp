#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/table/layout/header.hpp"
#include "tenon/data/table/layout/layout.hpp"
#include "tenon/data/table/layout/sample.hpp"

namespace tenon::detail {

/// Every word that has a code, in any column.
TENON_LAZY TENON_COLD WordCodes all_codes(const TableOptions& options) {
  WordCodes codes = options.codes;
  for (const auto& [column, own] : options.column_codes) codes.insert(own.begin(), own.end());
  return codes;
}

TENON_LAZY bool has_number_or_date(const SampledRecord* record, const WordCodes& codes) {
  return std::ranges::any_of(record->cells, [&](std::string_view cell) {
    const auto type = cell_type(cell, codes);
    return type == ColumnType::number || type == ColumnType::date;
  });
}

/// The records that may be headings or rows. Those that start with '#' count only if no others could be rows.
TENON_LAZY TENON_COLD std::vector<const SampledRecord*> candidate_lines(const TableSample<>& sample,
                                                                        const WordCodes& codes,
                                                                        const TableOptions& options) {
  const auto is_plain_row = [&](const SampledRecord& record) {
    return !record.has_hash && has_number_or_date(&record, codes);
  };
  const bool has_plain_rows = std::ranges::any_of(sample.records, is_plain_row);
  std::vector<const SampledRecord*> lines;
  for (const SampledRecord& record : sample.records) {
    const bool may_be_header = options.header == true && lines.empty();
    const bool comment = options.comments.value_or(record.spaced || (has_plain_rows && !may_be_header));
    if (filled_width(record.cells) > 0 && !(comment && record.has_hash)) lines.push_back(&record);
  }
  return lines;
}

/// The lines that are surely below the header, or else probably.
TENON_LAZY TENON_COLD RecordList likely_rows(RecordList lines, std::size_t width, const WordCodes& codes) {
  const auto fits = [&](const SampledRecord* line) { return fits_width(line->cells, width); };
  const auto with_values = std::ranges::find_if(
      lines, [&](const SampledRecord* line) { return fits(line) && has_number_or_date(line, codes); });
  if (with_values != lines.end()) return {with_values, lines.end()};
  const auto full = std::ranges::find_if(
      lines, [&](const SampledRecord* line) { return fits(line) && filled_width(line->cells) == width; });
  return lines.end() - full > 1 ? RecordList{full + 1, lines.end()} : lines;
}

/// `numpy.savetxt` writes its header as a comment, and some tables call their first column "#".
TENON_LAZY TENON_COLD void take_header_from_comment(const TableSample<>& sample, std::uint64_t first_row,
                                                    TableLayout& layout) {
  Cells cells;
  for (const SampledRecord& record : sample.records) {
    if (record.line >= first_row || !record.has_hash) continue;
    split_cells(trimmed(record.text).substr(1), layout.delimiter, cells);
    const LineContent content = layout.types.content(cells);
    if (filled_width(cells) != layout.types.size() || content.values > 0 || content.words == 0) continue;
    if (cells[0].ends_with(':')) continue;  // As in "# Source: Paris".
    if (cells[0].empty()) cells[0] = "#";
    layout.names.clear();
    for (std::size_t i = 0; i < layout.types.size(); ++i) layout.names.push_back(cell_text(cells[i]));
    layout.header_line = record.line;
    layout.header_last_line = record.last_line;
    layout.first_line = std::max(layout.first_line, record.last_line + 1);
  }
}

TENON_LAZY_ENTRY TableLayout find_layout(TextLines<> text, const TableOptions& options) {
  const TableSample<> sample{std::move(text), options};
  const WordCodes codes = all_codes(options);
  const std::vector<const SampledRecord*> lines = candidate_lines(sample, codes, options);
  if (lines.empty()) fail("expected rows, found none");
  // Empty columns on the right are what a spreadsheet pads with.
  std::size_t width = 1;
  for (const SampledRecord* line : lines) {
    if (const std::size_t filled = filled_width(line->cells); filled <= sample.cells_per_row)
      width = std::max(width, filled);
  }
  const ColumnTypes<> likely{likely_rows(lines, width, codes), width, codes};
  const TableTop top = HeaderSearch<>{lines, likely, *sample.delimiter, options}.find();
  const RecordList rows = RecordList{lines}.subspan(top.headings);

  TableLayout layout{
      .delimiter = *sample.delimiter,
      .types = {rows, width, options.codes},
      .has_row_names = options.row_names.value_or(top.has_row_names),
      .first_line = 1 + (top.headings > 0 ? lines[top.headings - 1]->last_line : sample.hint_line)};
  for (const SampledRecord* row : rows) layout.row_bytes += row->text.size() + 1;
  layout.row_bytes /= std::max<std::size_t>(rows.size(), 1);
  if (top.header != nullptr) {
    if (top.short_header) layout.names.emplace_back();
    for (const std::string_view cell : top.header->cells) layout.names.push_back(cell_text(cell));
    if (!top.short_header && !fits_width(top.header->cells, width))
      fail("line ", top.header->line, " has ", filled_width(top.header->cells),
           " headings, but the rows have ", width, " cells");
    layout.names.resize(width);
    layout.header_line = top.header->line;
    layout.header_last_line = top.header->last_line;
    return layout;
  }
  // Empty rows below a title only set it off.
  for (const SampledRecord& record : sample.records) {
    if (top.headings == 0 || record.line < layout.first_line) continue;
    if (filled_width(record.cells) > 0) break;
    layout.first_line = record.last_line + 1;
  }
  if (options.header != false && !rows.empty()) take_header_from_comment(sample, rows.front()->line, layout);
  return layout;
}

}  // namespace tenon::detail
