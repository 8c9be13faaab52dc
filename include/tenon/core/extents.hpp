#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <numeric>
#include <ranges>
#include <span>

#include "tenon/core/error.hpp"

namespace tenon {

/// A shape known at run time. It lives in place, so that making a sample allocates nothing.
class Extents {
 public:
  static constexpr std::size_t max_rank = 8;

  Extents() = default;
  Extents(std::initializer_list<std::size_t> extents) { append(extents); }
  template <std::ranges::input_range Range>
  explicit Extents(const Range& extents) {
    append(extents);
  }

  [[nodiscard]] const std::size_t* begin() const { return extents_.data(); }
  [[nodiscard]] const std::size_t* end() const { return begin() + rank_; }
  [[nodiscard]] std::size_t size() const { return rank_; }
  std::size_t operator[](std::size_t axis) const { return extents_[axis]; }
  bool operator==(const Extents& other) const { return std::ranges::equal(*this, other); }

  /// How many values an array of this shape holds.
  [[nodiscard]] std::size_t count() const {
    return std::accumulate(begin(), end(), std::size_t{1}, std::multiplies{});
  }

  /// The index on each axis of the value that comes at `flat` in row-major order.
  [[nodiscard]] Extents index_of(std::size_t flat) const {
    Extents index = *this;
    for (std::size_t axis = rank_; axis-- > 0; flat /= extents_[axis])
      index.extents_[axis] = flat % extents_[axis];
    return index;
  }

  /// The shape without its first axis.
  [[nodiscard]] Extents row() const { return Extents{std::span{begin() + 1, end()}}; }

  /// The shape with a new first axis.
  [[nodiscard]] Extents stacked(std::size_t rows) const {
    Extents result{rows};
    result.append(*this);
    return result;
  }

 private:
  template <class Range>
  void append(const Range& extents) {
    for (const auto extent : extents) {
      if (rank_ == max_rank) detail::fail("an array can have at most ", max_rank, " axes");
      extents_[rank_++] = static_cast<std::size_t>(extent);
    }
  }

  std::array<std::size_t, max_rank> extents_{};
  std::size_t rank_ = 0;
};

}  // namespace tenon
