#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/file.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/table/column_finder.hpp"
#include "tenon/data/table/layout/layout.hpp"
#include "tenon/data/table/options.hpp"

namespace tenon::detail {

struct ChosenColumn {
  std::size_t cell;                  ///< Where it is in a row.
  std::string name;                  ///< Its position, in a table without names.
  std::optional<ColumnType> type{};  ///< As the options give it, or else as the first rows suggest.
  bool type_is_given = false;
  WordCodes codes{};
};

/// An open table, with its layout found and its options resolved. Any number of passes may share it.
TENON_LAZY struct TableSource {
  TENON_COLD TableSource(const std::filesystem::path& path, TableOptions given, const ReadLimits& read_limits)
      : file{open_file(path)}, options{std::move(given)}, limits{read_limits} {
    located(file->name(), [&] {
      if (const char mark = options.decimal.value_or('.'); mark != '.' && mark != ',')
        fail("expected TableOptions::decimal to be '.' or ',', found '", mark, "'");
      if (options.delimiter == '"' || options.delimiter == '\r')
        fail("TableOptions::delimiter cannot be a quotation mark or a carriage return");
      std::sort(options.ignore_lines.begin(), options.ignore_lines.end());
      layout = find_layout({file, limits}, options);
      choose_columns();
    });
  }

  void check_size(std::uint64_t bytes) const {
    if (bytes > limits.array_bytes) check_limit(bytes, "bytes", limits.array_bytes, "array_bytes");
  }

  SharedFile file;
  TableOptions options;
  ReadLimits limits;
  TableLayout layout;
  std::vector<ChosenColumn> columns;
  std::vector<std::string> names;  ///< Of the chosen columns, or none.

 private:
  TENON_COLD void choose_columns() {
    const std::size_t first = layout.has_row_names ? 1 : 0;
    const std::size_t width = layout.types.size() - first;
    if (!options.names.empty() && options.names.size() != width)
      fail("expected ", width, " names in TableOptions::names, found ", options.names.size());
    std::vector<std::string> all_names = options.names;
    if (all_names.empty() && !layout.names.empty())
      all_names.assign(layout.names.begin() + (first > 0 ? 1 : 0), layout.names.end());
    const ColumnFinder<> finder{all_names, width};

    std::vector<ChosenColumn> all;
    all.reserve(width);
    for (std::size_t i = 0; i < width; ++i) {
      all.push_back({.cell = first + i,
                     .name = all_names.empty() ? std::to_string(i) : all_names[i],
                     .type = layout.types[first + i],
                     .codes = options.codes});
    }
    for (const auto& [column, codes] : options.column_codes) {
      ChosenColumn& coded = all[finder.find(column)];
      for (const auto& [word, code] : codes) coded.codes[word] = code;
      // Words with numbers make the column one of numbers, so that a word without one is refused.
      if (std::ranges::all_of(codes, [](const auto& code) { return std::isnan(code.second); })) continue;
      coded.type = ColumnType::number;
      coded.type_is_given = true;
    }
    for (const auto& [column, type] : options.types) {
      ChosenColumn& typed = all[finder.find(column)];
      typed.type = type;
      typed.type_is_given = true;
    }
    for (const std::size_t i : finder.choose(options.columns, options.drop)) {
      columns.push_back(all[i]);
      if (!all_names.empty()) names.push_back(all_names[i]);
    }
  }
};

}  // namespace tenon::detail
