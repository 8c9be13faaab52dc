#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/windows.hpp"
#include "tenon/data/table/column_finder.hpp"

namespace tenon::detail {

TENON_LAZY_ENTRY WindowColumns::WindowColumns(const Extents& shape, std::vector<std::string> names,
                                              const WindowOptions& options) {
  if (shape.size() != 2)
    fail("windows: expected a table of (rows, columns), but its shape is ", shape_text(shape));
  const ColumnFinder<> finder{std::move(names), shape[1]};
  located(std::string{"windows"}, [&] {
    if (options.group) group = finder.find(*options.group);
    const auto choose = [&](const ColumnList& chosen) {
      return finder.choose(chosen, chosen.empty() && group ? ColumnList{*group} : ColumnList{});
    };
    inputs = choose(options.inputs);
    targets = choose(options.targets);
  });
}

TENON_LAZY_ENTRY std::vector<std::size_t> first_rows(std::size_t rows, const WindowOptions& options,
                                                     SameGroup same_group) {
  check_positive(options.back, "windows: back");
  check_positive(options.ahead, "windows: ahead");
  check_positive(options.stride, "windows: the stride");
  const std::size_t length = options.back + options.ahead;
  std::vector<std::size_t> firsts;
  std::size_t run = 0;  // The rows so far in this group.
  std::size_t longest = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    run = row > 0 && (!options.group || same_group(row)) ? run + 1 : 1;
    longest = std::max(longest, run);
    if (run >= length && (run - length) % options.stride == 0) firsts.push_back(row + 1 - length);
  }
  if (firsts.empty()) {
    fail("windows: ", options.back, " back and ", options.ahead, " ahead need ", length, " rows, but the ",
         options.group ? "longest run of one group" : "table", " has ", longest);
  }
  return firsts;
}

}  // namespace tenon::detail
