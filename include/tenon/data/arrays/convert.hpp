#pragma once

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
#include <type_traits>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail {

/// The shortest text that reads back as `value`, whatever the locale.
template <Storable T>
std::string number_text(T value) {
  using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  if constexpr (std::integral<T> && !std::same_as<T, Wide>) {
    return number_text(static_cast<Wide>(value));
  } else {
    std::array<char, 32> digits{};
    const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    return std::string(digits.data(), static_cast<std::size_t>(end - digits.data()));
  }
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

[[noreturn]] TENON_COLD inline void refuse_conversion(const std::string& value, std::uint64_t index,
                                                      DType target) {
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

/// Converts the `Stored` values at `bytes`. Gives the index of the first that does not fit, or else `count`.
template <class Stored, Storable T>
std::size_t convert_stored(const char* bytes, T* out, std::size_t count) {
  // Counting misfits, rather than stopping at the first, lets the compiler vectorise the check.
  std::size_t misfits = 0;
  for (std::size_t i = 0; i < count; ++i) misfits += fits<T>(load_stored<Stored>(bytes, i)) ? 0 : 1;
  if (misfits > 0) {
    std::size_t first = 0;
    while (fits<T>(load_stored<Stored>(bytes, first))) ++first;
    return first;
  }
  for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<T>(load_stored<Stored>(bytes, i));
  return count;
}

template <std::size_t Width>
void reverse_each(std::span<char> bytes) {
  for (char *value = bytes.data(), *end = value + bytes.size(); value != end; value += Width) {
    std::uint64_t word = 0;
    std::memcpy(&word, value, Width);
    word = __builtin_bswap64(word);
    std::memcpy(value, reinterpret_cast<const char*>(&word) + (sizeof word - Width), Width);
  }
}

/// Of each value of `width` bytes.
inline void reverse_byte_order(std::span<char> bytes, std::size_t width) {
  if (width == 2) reverse_each<2>(bytes);
  if (width == 4) reverse_each<4>(bytes);
  if (width == 8) reverse_each<8>(bytes);
}

}  // namespace tenon::detail
