#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/table/column_builder.hpp"
#include "tenon/data/table/read_frame.hpp"
#include "tenon/data/table/rows.hpp"
#include "tenon/data/table/source.hpp"

namespace tenon {
namespace detail {

/// Reads every row into the builders of the columns `wanted`, and says in `frame` where the rows are.
TENON_LAZY void fill_columns(const TableSource<>& source, const std::vector<std::size_t>& wanted,
                             std::vector<ColumnBuilder<>>& builders, CellReader<>& reader, DataFrame& frame) {
  frame.lines.clear();
  frame.skipped.clear();
  for (TableRows<> rows{source, true, &frame.skipped}; rows.next();) {
    const std::string_view* const cells = rows.cells().data();
    const std::uint64_t line = rows.line();
    frame.lines.push_back(line);
    std::size_t bytes = frame.lines.size() * builders.size() * sizeof(double);
    for (const std::size_t i : wanted) {
      builders[i].add(cells[source.columns[i].cell], i, line, reader);
      bytes += builders[i].text_bytes();
    }
    source.check_size(bytes);
  }
}

}  // namespace detail

TENON_LAZY_ENTRY DataFrame read_frame(const std::filesystem::path& path, TableOptions options,
                                      const ReadLimits& limits) {
  const detail::TableSource<> source{path, std::move(options), limits};
  return detail::located(source.file->name(), [&] {
    // Ample, since room that is never used is never mapped, and columns that outgrow it are copied.
    const std::size_t rows =
        std::min<std::uint64_t>(source.file->size() * 9 / 8 / source.layout.row_bytes, 1U << 26U);
    DataFrame frame{.source = source.file->name(), .has_names = !source.names.empty()};
    frame.lines.reserve(rows);
    detail::os::prefer_huge_pages(frame.lines.data(), rows * sizeof(std::uint64_t));
    detail::CellReader<> reader{source};
    std::vector<detail::ColumnBuilder<>> builders;
    std::vector<std::size_t> wanted;
    for (const detail::ChosenColumn& column : source.columns) {
      wanted.push_back(builders.size());
      builders.emplace_back(column, rows, false);
    }
    detail::fill_columns(source, wanted, builders, reader, frame);
    std::erase_if(wanted, [&](std::size_t i) { return !builders[i].misjudged(); });
    for (const std::size_t i : wanted) builders[i] = {source.columns[i], rows, true};
    if (!wanted.empty()) detail::fill_columns(source, wanted, builders, reader, frame);
    for (std::size_t i = 0; i < builders.size(); ++i)
      frame.columns.push_back(std::move(builders[i]).finish(i, reader));
    return frame;
  });
}

}  // namespace tenon
