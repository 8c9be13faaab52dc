#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

#include "tenon/core/error.hpp"
#include "tenon/core/extents.hpp"
#include "tenon/data/pipeline/storage.hpp"

namespace tenon {
namespace detail {

/// Plain `char` is text.
template <class T>
concept Number = std::is_arithmetic_v<T> && !std::same_as<T, char>;

/// Numbers in row-major order. Looser than a standard range, which some xtensor expressions are not.
template <class T>
concept Numbers = Number<std::remove_cvref_t<decltype(*std::begin(std::declval<const T&>()))>>;

template <class T>
concept Numeric = Number<T> || Numbers<T>;

template <class T>
concept Shaped = Numbers<T> && requires(const T& array) { array.shape(); };

template <Numeric T>
decltype(auto) values_of(const T& numeric) {
  if constexpr (Number<T>) {
    return std::span{&numeric, 1};
  } else {
    return numeric;
  }
}

template <Numeric T>
using NumberOf = std::remove_cvref_t<decltype(*std::begin(values_of(std::declval<const T&>())))>;

template <Numeric T>
Extents shape_of(const T& numeric) {
  if constexpr (Number<T>) {
    return {};
  } else if constexpr (Shaped<T>) {
    return Extents(numeric.shape());
  } else {
    return {static_cast<std::size_t>(std::ranges::distance(numeric))};
  }
}

/// Bytes to floats, as nearly every image goes.
void widen_bytes(const std::uint8_t* values, std::size_t count, float* out);

template <Numeric From, class To>
void convert(const From& numeric, To* out) {
  const auto& values = values_of(numeric);
  constexpr bool contiguous = std::ranges::contiguous_range<decltype(values)>;
  if constexpr (contiguous && std::same_as<NumberOf<From>, To>) {
    // Unlike GCC 12's ranges::copy, this becomes a memmove.
    std::copy_n(std::ranges::data(values), std::ranges::distance(values), out);
  } else if constexpr (contiguous && std::same_as<NumberOf<From>, std::uint8_t> && std::same_as<To, float>) {
    widen_bytes(std::to_address(std::begin(values)), static_cast<std::size_t>(std::ranges::distance(values)),
                out);
  } else {
    for (const auto value : values) *out++ = static_cast<To>(value);
  }
}

inline void check_count(const Extents& shape, std::size_t found) {
  if (shape.count() != found) {
    fail("shape ", shape_text(shape), " needs ", shape.count(), " values, but there are ", found);
  }
}

}  // namespace detail

/// A read-only view of row-major values. It keeps them alive if its pointer owns them.
template <class T>
class NdSpan {
 public:
  using value_type = T;

  NdSpan() = default;
  NdSpan(std::shared_ptr<const T> values, const Extents& shape) : values_{std::move(values)}, shape_{shape} {}

  [[nodiscard]] const Extents& shape() const& { return shape_; }
  [[nodiscard]] Extents shape() const&& { return shape_; }
  [[nodiscard]] std::size_t size() const { return values_ ? shape_.count() : 0; }
  [[nodiscard]] const T* data() const { return values_.get(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  const T& operator[](std::size_t flat_index) const { return data()[flat_index]; }

  /// The values from `offset` on, seen with another shape.
  [[nodiscard]] NdSpan slice(std::size_t offset, const Extents& shape) const {
    return {{values_, data() + offset}, shape};
  }

  /// One entry of the first axis.
  [[nodiscard]] NdSpan row(std::size_t index) const {
    const Extents shape = shape_.row();
    return slice(index * shape.count(), shape);
  }

 private:
  std::shared_ptr<const T> values_;
  Extents shape_;
};

/// An array of row-major values whose memory is recycled: the cheapest array to return from a `map`.
template <class T>
class NdBuffer {
 public:
  using value_type = T;

  NdBuffer() = default;

  /// Leaves the values uninitialised.
  explicit NdBuffer(const Extents& shape) : block_{shape.count() * sizeof(T)}, shape_{shape} {}

  /// Converts a range of numbers, of which there must be as many as `shape` needs.
  template <detail::Numbers Values>
  NdBuffer(const Values& values, const Extents& shape) {
    detail::check_count(shape, detail::shape_of(values).count());
    *this = NdBuffer{shape};
    detail::convert(values, data());
  }

  NdBuffer(const NdBuffer& other) : NdBuffer{other.shape_} {
    if (other.block_)
      std::copy_n(other.data(), other.size(), data());
    else
      block_.reset();
  }
  NdBuffer(NdBuffer&&) noexcept = default;
  NdBuffer& operator=(const NdBuffer& other) { return *this = NdBuffer{other}; }
  NdBuffer& operator=(NdBuffer&&) noexcept = default;
  ~NdBuffer() = default;

  [[nodiscard]] const Extents& shape() const& { return shape_; }
  [[nodiscard]] Extents shape() const&& { return shape_; }
  [[nodiscard]] std::size_t size() const { return block_ ? shape_.count() : 0; }
  [[nodiscard]] T* data() { return static_cast<T*>(block_.get()); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(block_.get()); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  T& operator[](std::size_t flat_index) { return data()[flat_index]; }
  const T& operator[](std::size_t flat_index) const { return data()[flat_index]; }

  void reshape(const Extents& shape) {
    detail::check_count(shape, size());
    shape_ = shape;
  }

 private:
  detail::Block block_;
  Extents shape_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/arrays.ipp"
#endif
