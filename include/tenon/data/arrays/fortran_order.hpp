#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

namespace tenon::detail {

/// The index of a column's first value, among the values that were read and in the result.
struct FortranColumn {
  std::size_t from, to;

  bool operator<(const FortranColumn& other) const { return to < other.to; }
};

struct FortranAxis {
  std::size_t extent = 0;
  std::size_t stride = 0;
  std::size_t at = 0;
};

/// An array in Fortran order is a run of columns, each along the first axis. This puts them into C order.
template <class T>
class FortranColumns {
 public:
  explicit FortranColumns(const std::vector<std::size_t>& shape)
      : rows_{shape.front()}, axes_(shape.size() - 1) {
    for (std::size_t axis = axes_.size(); axis > 0; row_size_ *= shape[axis--])
      axes_[axis - 1] = {.extent = shape[axis], .stride = row_size_};
  }

  /// Places the next `width` columns, or the next part of one. Values that fall beyond `out` are dropped.
  void place(const T* values, std::size_t first_row, std::size_t height, std::size_t width,
             std::span<T> out) {
    for (std::size_t left = 0; left < width; left += columns_.size()) {
      columns_.resize(std::min(planned_columns, width - left));
      for (std::size_t j = 0; j < columns_.size(); ++j) {
        columns_[j] = {.from = (left + j) * height, .to = (first_row * row_size_) + offset_};
        if (first_row + height == rows_) next_column();
      }
      // With three axes or more, neighbours in the result lie far apart in the file.
      if (axes_.size() > 1 && height >= 4 * band) std::sort(columns_.begin(), columns_.end());
      const std::size_t whole_rows =
          std::min(height, std::max(out.size() / row_size_, first_row) - first_row);
      for (std::size_t j = 0; j < columns_.size(); j += tile) {
        const auto columns = std::span{columns_}.subspan(j, std::min(tile, columns_.size() - j));
        std::size_t row = 0;
        for (; row + band <= whole_rows; row += band)
          place_band(values + row, columns, &out[row * row_size_]);
        for (; row < std::min(height, whole_rows + 1); ++row) {
          for (const FortranColumn column : columns) {
            if (const std::size_t to = column.to + (row * row_size_); to < out.size())
              out[to] = values[column.from + row];
          }
        }
      }
    }
  }

 private:
  static constexpr std::size_t planned_columns = 4096;
  // So many columns and rows are moved at a time, so that both sides stay in the L1 cache.
  static constexpr std::size_t tile = 64, band = 16;

  void place_band(const T* values, std::span<const FortranColumn> columns, T* out) const {
    constexpr std::size_t group = 4;
    const std::size_t row_size = row_size_;
    for (std::size_t j = 0; j < columns.size();) {
      T* const to = out + columns[j].to;
      std::size_t adjacent = 1;
      while (adjacent < group && j + adjacent < columns.size() &&
             columns[j + adjacent].to == columns[j].to + adjacent)
        ++adjacent;
      if (adjacent == group) {  // These are interleaved in vector registers.
        std::array<T, band * group> block;
        for (std::size_t row = 0; row < band; ++row) {
          for (std::size_t k = 0; k < group; ++k)
            block[(row * group) + k] = values[columns[j + k].from + row];
        }
        for (std::size_t row = 0; row < band; ++row)
          std::memcpy(to + (row * row_size), &block[row * group], group * sizeof(T));
        j += group;
      } else {
        const T* const from = values + columns[j++].from;
        for (std::size_t row = 0; row < band; ++row) to[row * row_size] = from[row];
      }
    }
  }

  void next_column() {
    for (FortranAxis& axis : axes_) {
      offset_ += axis.stride;
      if (++axis.at < axis.extent) break;
      offset_ -= axis.stride * std::exchange(axis.at, 0);
    }
  }

  std::size_t rows_;
  std::vector<FortranAxis> axes_;  // All but the first.
  std::size_t row_size_ = 1;
  std::size_t offset_ = 0;  // Of the next column, within a row.
  std::vector<FortranColumn> columns_;
};

}  // namespace tenon::detail
