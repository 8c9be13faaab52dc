#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/array_source.hpp"
#include "tenon/data/table/column_ref.hpp"

namespace tenon {

struct WindowOptions {
  std::size_t back = 0;              ///< The rows in each input.
  std::size_t ahead = 1;             ///< The rows in each target, which follow those of its input.
  ColumnList inputs{};               ///< The input's columns; if none are given, all but `group`.
  ColumnList targets{};              ///< The target's columns, likewise.
  std::optional<ColumnRef> group{};  ///< A column, such as an id, whose value is constant in each window.
  std::size_t stride = 1;            ///< The rows from one window to the next.
  std::string name{};                ///< For error messages.
};

namespace detail {

/// The options' columns, as positions.
struct WindowColumns {
  std::vector<std::size_t> inputs, targets;
  std::optional<std::size_t> group;

  TENON_COLD WindowColumns(const Extents& shape, std::vector<std::string> names,
                           const WindowOptions& options) {
    if (shape.size() != 2)
      fail("windows: expected a table of (rows, columns), but its shape is ", shape_text(shape));
    const ColumnFinder finder{std::move(names), shape[1]};
    located(std::string{"windows"}, [&] {
      if (options.group) group = finder.find(*options.group);
      const auto choose = [&](const ColumnList& chosen) {
        return finder.choose(chosen, chosen.empty() && group ? ColumnList{*group} : ColumnList{});
      };
      inputs = choose(options.inputs);
      targets = choose(options.targets);
    });
  }
};

/// Copies the chosen columns side by side, after which every window is one run of memory.
template <class T>
NdSpan<T> gather(const NdSpan<T>& table, const std::vector<std::size_t>& columns) {
  const std::size_t rows = table.shape()[0];
  const std::size_t width = table.shape()[1];
  NdBuffer<T> chosen{{rows, columns.size()}};
  T* out = chosen.data();
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::size_t column : columns) *out++ = table[row * width + column];
  }
  return span_of(std::move(chosen));
}

template <class SameGroup>
std::vector<std::size_t> first_rows(std::size_t rows, const WindowOptions& options, SameGroup same_group) {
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

template <class T>
struct WindowSource : SourceStage {
  std::shared_ptr<const std::vector<std::size_t>> firsts;
  NdSpan<T> inputs, targets;
  std::size_t back, ahead;
  std::shared_ptr<const std::string> name;

  [[nodiscard]] std::size_t size() const { return firsts->size(); }
  [[nodiscard]] auto job(std::uint64_t /*epoch*/, std::size_t index) const {
    return Deferred<WindowSource, std::size_t>{this, (*firsts)[index]};
  }

  Sample<NdSpan<T>, NdSpan<T>> make(std::size_t first, Origin& origin) const {
    origin = {name, "window from row", first};
    const std::size_t in = inputs.shape()[1];
    const std::size_t out = targets.shape()[1];
    return {inputs.slice(first * in, {back, in}),
            targets.slice((first + back) * out, out == 1 ? Extents{ahead} : Extents{ahead, out})};
  }
};

/// `same_group(row)` says whether a row is in the group of the one above.
template <class T, class SameGroup>
auto slide(const NdSpan<T>& table, const WindowColumns& columns, const WindowOptions& options,
           SameGroup same_group) {
  return Pipeline{WindowSource<T>{{},
                                  share(first_rows(table.shape()[0], options, same_group)),
                                  gather(table, columns.inputs),
                                  gather(table, columns.targets),
                                  options.back,
                                  options.ahead,
                                  source_name(options.name)}};
}

}  // namespace detail

/// Slides a window down a table whose rows are in time order. Inputs have shape (back, columns), and targets
/// (ahead, columns), or (ahead) if there is one column.
template <detail::Shaped Array>
auto windows(const Array& table, const WindowOptions& options) {
  using T = detail::NumberOf<Array>;
  const auto values = detail::span_of(table);
  const detail::WindowColumns columns{values.shape(), {}, options};
  const std::size_t width = values.shape()[1];
  return detail::slide(values, columns, options, [&](std::size_t row) {
    const std::size_t at = row * width + *columns.group;
    if constexpr (std::floating_point<T>) {
      if (std::abs(values[at]) >= 2 / std::numeric_limits<T>::epsilon()) {
        detail::fail("windows: the group of row ", row, " is ", values[at],
                     ", and ids so large merge in this array's type. "
                     "Pass the Table or DataFrame itself, or an array of a wider type");
      }
    }
    return values[at] == values[at - width];
  });
}

}  // namespace tenon
