#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include "tenon/core/dtype.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail {

/// The shortest text that reads back as `value`, whatever the locale.
template <Storable T>
std::string number_text(T value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), +value).ptr};
}

/// Whether `value` survives conversion to `T`. Floating-point types may round, but not overflow.
template <Storable T, Storable From>
bool fits(From value) {
  using Range = std::numeric_limits<T>;
  if constexpr (std::integral<T> && std::integral<From>) {
    return std::cmp_greater_equal(+value, +Range::min()) && std::cmp_less_equal(+value, +Range::max());
  } else if constexpr (std::integral<T>) {
    constexpr auto beyond = 2 * static_cast<From>(std::uint64_t{1} << (Range::digits - 1));
    return value >= static_cast<From>(Range::min()) && value < beyond && value == std::trunc(value);
  } else if constexpr (std::floating_point<From> && sizeof(From) > sizeof(T)) {
    const From size = std::abs(value);
    return (size > Range::max()) == (size > std::numeric_limits<From>::max());
  } else {
    return true;
  }
}

[[noreturn]] inline void refuse_conversion(const std::string& value, std::uint64_t index, DType target) {
  fail("element ", index, " is ", value, ", which ", target.name(), " cannot hold");
}

/// `index` names the value in an error.
template <Storable T, Storable From>
T convert_exactly(From value, std::uint64_t index) {
  if (!fits<T>(value)) refuse_conversion(number_text(value), index, dtype_of<T>());
  return static_cast<T>(value);
}

/// The value at `index` of the `Stored` values at `bytes`, which need not be aligned.
template <class Stored>
auto load_stored(const char* bytes, std::size_t index) {
  Stored value;
  std::memcpy(&value, bytes + (index * sizeof value), sizeof value);
  return widen(value);
}

/// Converts the `Stored` values at `bytes`. `first` numbers them in an error.
template <class Stored, Storable T>
void convert_stored(const char* bytes, std::span<T> out, std::uint64_t first) {
  const auto at = [bytes](std::size_t i) { return load_stored<Stored>(bytes, i); };
  // Counting misfits, rather than stopping at the first, lets the compiler vectorise the check.
  std::size_t misfits = 0;
  for (std::size_t i = 0; i < out.size(); ++i) misfits += fits<T>(at(i)) ? 0 : 1;
  if (misfits == 0) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<T>(at(i));
  } else {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = convert_exactly<T>(at(i), first + i);
  }
}

inline void reverse_byte_order(std::span<char> bytes, std::size_t width) {
  for (std::size_t i = 0; i < bytes.size(); i += width) std::ranges::reverse(bytes.subspan(i, width));
}

}  // namespace tenon::detail
