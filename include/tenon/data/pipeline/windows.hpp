#pragma once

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

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/function_ref.hpp"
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

  TENON_LAZY_ENTRY TENON_COLD WindowColumns(const Extents& shape, std::vector<std::string> names,
                                            const WindowOptions& options);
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

/// Whether a row is in the group of the one above.
using SameGroup = FunctionRef<bool(std::size_t row)>;

TENON_LAZY_ENTRY std::vector<std::size_t> first_rows(std::size_t rows, const WindowOptions& options,
                                                     SameGroup same_group);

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

template <class T>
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

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/windows.ipp"
#endif
