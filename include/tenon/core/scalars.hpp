#pragma once

#include <cstddef>

#include "tenon/core/config.hpp"
#include "tenon/core/math.hpp"

namespace tenon::detail {

/// A span of floats or of doubles on the host, so that one copy of a function serves every backend.
class Scalars {
 public:
  Scalars(void* first, Index count, std::size_t scalar_bytes)
      : data_{static_cast<std::byte*>(first)}, size_{count}, width_{static_cast<Index>(scalar_bytes)} {}

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::size_t size_bytes() const { return static_cast<std::size_t>(size_ * width_); }
  [[nodiscard]] Scalars slice(Index first, Index count) const {
    return {data_ + first * width_, count, static_cast<std::size_t>(width_)};
  }

  [[nodiscard]] bool are_floats() const { return width_ == Index{sizeof(float)}; }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  double operator[](Index i) const { return are_floats() ? as<float>()[i] : as<double>()[i]; }
  void set(Index i, double value) const {
    if (are_floats()) {
      as<float>()[i] = static_cast<float>(value);
    } else {
      as<double>()[i] = value;
    }
  }

  /// Its index, or `size()` if all are finite.
  [[nodiscard, gnu::noinline]] Index first_non_finite() const {
    const Index count = size_;
    // Counting has no early exit, so it is vectorised.
    int faults = 0;
    for (Index i = 0; are_floats() && i < count; ++i) faults |= int{!math::is_finite(as<float>()[i])};
    Index first = are_floats() && faults == 0 ? count : 0;
    while (first < count && math::is_finite((*this)[first])) ++first;
    return first;
  }

 private:
  std::byte* data_;
  // Two words are passed in registers, which matters when samples are tiny.
  Index size_ : 56;
  Index width_ : 8;
};

/// Scalars that own their memory, which starts as zeros.
class ScalarArray : public Scalars {
 public:
  ScalarArray(Index count, std::size_t scalar_bytes)
      : Scalars{new std::byte[static_cast<std::size_t>(count) * scalar_bytes]{}, count, scalar_bytes} {}
  ScalarArray(const ScalarArray&) = delete;
  ScalarArray& operator=(const ScalarArray&) = delete;
  ~ScalarArray() { delete[] data(); }
};

}  // namespace tenon::detail
