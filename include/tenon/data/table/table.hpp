#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/allocate.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/io/pull_iterator.hpp"
#include "tenon/data/table/numeric_rows.hpp"
#include "tenon/data/table/options.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {
namespace detail {

template <Storable T>
struct RowReader {
  const TableSource<>* source;  // `rows` keeps it alive.
  NumericRows<T> rows;
  xt::xarray<T> row{};

  xt::xarray<T>* next();
};

template <Storable T>
xt::xarray<T>* RowReader<T>::next() {
  return located(source->file->name(), [&]() -> xt::xarray<T>* {
    if (!rows.next()) return nullptr;
    const std::array shape{source->columns.size()};
    rows.read(reuse_row(row, shape));
    return &row;
  });
}

}  // namespace detail

/// The rows of a numeric CSV or whitespace table, one at a time, so the file may be larger than memory.
template <Storable T = float>
class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path, TableOptions options = {},
                       const ReadLimits& limits = {});

  /// The names of the columns that are read, or none if the table has no header.
  [[nodiscard]] const std::vector<std::string>& columns() const& { return source_->names; }
  [[nodiscard]] std::vector<std::string> columns() const&& { return source_->names; }

  /// The lines that are not read. Finding them takes a pass over the file.
  [[nodiscard]] std::vector<SkippedLine> skipped() const;

  [[nodiscard]] detail::PullIterator<detail::RowReader<T>> begin() const;
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  std::shared_ptr<const detail::TableSource<>> source_;
};

template <Storable T>
TableReader<T>::TableReader(const std::filesystem::path& path, TableOptions options, const ReadLimits& limits)
    : source_{detail::boxed<const detail::TableSource<>>(path, std::move(options), limits)} {}

template <Storable T>
std::vector<SkippedLine> TableReader<T>::skipped() const {
  std::vector<SkippedLine> lines;
  detail::located(source_->file->name(), [&] {
    for (detail::TableRows<> rows{*source_, source_->options.allow_missing, &lines}; rows.next();) continue;
  });
  return lines;
}

template <Storable T>
detail::PullIterator<detail::RowReader<T>> TableReader<T>::begin() const {
  return detail::located(source_->file->name(), [&] {
    return detail::PullIterator{detail::RowReader<T>{source_.get(), detail::NumericRows<T>{source_}}};
  });
}

template <Storable T = float>
struct Table {
  std::vector<std::string> columns;    ///< Empty if the file has no header.
  xt::xarray<T> values;                ///< (rows, columns).
  std::vector<SkippedLine> skipped{};  ///< Every line that is neither the header nor a row.
  /// The flat indices of large values that `T` rounds to the one above, although the file has another.
  /// `windows` tells ids apart by these.
  std::vector<std::size_t> merged{};
};

/// Reads a whole CSV or whitespace table of numbers. Booleans are 0 and 1, and dates are days since 1970.
template <Storable T = float>
Table<T> read_table(const std::filesystem::path& path, TableOptions options = {},
                    const ReadLimits& limits = {}) {
  const auto source = detail::boxed<const detail::TableSource<>>(path, std::move(options), limits);
  return detail::located(source->file->name(), [&] {
    const std::size_t count = detail::TableRows<>{*source, source->options.allow_missing}.count(sizeof(T));
    const std::size_t width = source->columns.size();
    Table<T> table{source->names, detail::allocate_array<T>({count, width}, limits)};
    detail::NumericRows<T> rows{source, &table.skipped, &table.merged};
    std::size_t done = 0;
    for (; done < count && rows.next(); ++done) rows.read({table.values.data() + done * width, width});
    if (done < count || rows.next()) detail::fail("the file changed while it was read");
    return table;
  });
}

#if defined(TENON_PRECOMPILED)
extern template struct detail::RowReader<float>;
extern template class TableReader<float>;
extern template Table<float> read_table<float>(const std::filesystem::path&, TableOptions, const ReadLimits&);
extern template Table<double> read_table<double>(const std::filesystem::path&, TableOptions,
                                                 const ReadLimits&);
#endif

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/table/table.ipp"
#endif
