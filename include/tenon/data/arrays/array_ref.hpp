#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/allocate.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/io/byte_stream.hpp"

namespace tenon {

/// What the writers take: a number, a vector, or any xtensor array, view or expression. It refers to a named
/// array that is contiguous in C order, which must outlive it, and copies anything else.
class ArrayRef {
 public:
  template <Storable T>
  TENON_COLD ArrayRef(T value) : ArrayRef{{}, &value, false} {}  // NOLINT(*-explicit-*)

  template <class Array>
    requires Storable<typename std::remove_cvref_t<Array>::value_type>
  TENON_COLD ArrayRef(Array&& array)  // NOLINT(*-explicit-*, *-missing-std-forward)
      : ArrayRef{shape_of(array), std::as_const(array).begin(), std::is_lvalue_reference_v<Array>} {}

  /// Flat `values` in C order, with their shape.
  template <Storable T>
  TENON_COLD ArrayRef(const std::vector<T>& values, std::vector<std::size_t> shape)
      : ArrayRef{checked(std::move(shape), values.size()), values.begin(), true} {}

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  template <class Iterator, class T = std::remove_cv_t<typename std::iterator_traits<Iterator>::value_type>>
  ArrayRef(detail::Dims shape, const Iterator& first, bool may_borrow)
      : dtype_{dtype_of<T>()}, shape_{std::move(shape)} {
    const std::size_t count = detail::element_count(shape_);
    const T* values = nullptr;
    if constexpr (std::contiguous_iterator<Iterator>) {
      if (may_borrow) values = std::to_address(first);
    }
    if (values == nullptr) {
      copy_ = detail::boxed<detail::Scratch>(count * sizeof(T));
      T* const copy = reinterpret_cast<T*>(copy_->span().data());
      std::copy_n(first, count, copy);
      values = copy;
    }
    bytes_ = {reinterpret_cast<const char*>(values), count * sizeof(T)};
  }

  template <class Array>
  static detail::Dims shape_of(const Array& array) {
    if constexpr (requires { array.shape(); }) {
      const auto& shape = array.shape();
      return detail::Dims(shape.begin(), shape.end());
    } else {
      return {array.size()};
    }
  }

  static detail::Dims checked(detail::Dims shape, std::size_t count) {
    if (detail::element_count(shape) != count) {
      detail::fail(count, " values do not make an array of shape ", detail::shape_text(shape));
    }
    return shape;
  }

  DType dtype_;
  detail::Dims shape_;
  std::string_view bytes_;
  std::shared_ptr<detail::Scratch> copy_;
};

}  // namespace tenon
