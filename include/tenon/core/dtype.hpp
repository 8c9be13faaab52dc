#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "tenon/core/error.hpp"

namespace tenon {

/// A type that arrays can be read as and written from.
template <class T>
concept Storable = std::is_arithmetic_v<T> && sizeof(T) <= 8;

/// The type of the values in a file.
struct DType {
  char kind = 'f';  ///< As in NumPy: 'b' for bool, 'i' signed, 'u' unsigned, 'f' floating point.
  std::size_t bytes = 4;

  /// NumPy's name for it, such as "float32".
  [[nodiscard]] TENON_COLD std::string name() const {
    if (kind == 'b') return "bool";
    return detail::text(kind == 'f' ? "float" : kind == 'u' ? "uint" : "int", 8 * bytes);
  }

  bool operator==(const DType&) const = default;
};

template <Storable T>
constexpr DType dtype_of() {
  if (std::same_as<T, bool>) return {.kind = 'b', .bytes = 1};
  if (std::floating_point<T>) return {.kind = 'f', .bytes = sizeof(T)};
  return {.kind = std::is_signed_v<T> ? 'i' : 'u', .bytes = sizeof(T)};
}

namespace detail {

/// IEEE binary16, as stored.
struct Float16 {
  std::uint16_t bits;
};

/// NumPy's bool, as stored: any byte but zero is true.
struct Truth {
  std::uint8_t byte;
};

constexpr auto widen(Storable auto value) { return value; }
constexpr std::uint8_t widen(Truth value) { return value.byte != 0 ? 1 : 0; }
constexpr float widen(Float16 value) {
  const std::uint32_t bits = value.bits;
  const std::uint32_t moved = ((bits & 0x8000U) << 16U) | ((bits & 0x7fffU) << 13U);
  const std::uint32_t exponent = bits & 0x7c00U;
  if (exponent == 0x7c00U) return std::bit_cast<float>(moved | 0x7f800000U);
  if (exponent != 0) return std::bit_cast<float>(moved + ((127U - 15U) << 23U));
  return static_cast<float>(bits & 0x3ffU) * (bits >= 0x8000U ? -0x1p-24F : 0x1p-24F);
}

/// Calls `visit` with a value of the C++ type that `dtype` is stored as.
template <class Visit>
void visit_dtype(DType dtype, Visit visit) {
  const auto either = [&](auto signed_zero, auto unsigned_zero) {
    dtype.kind == 'i' ? visit(signed_zero) : visit(unsigned_zero);
  };
  if (dtype.kind == 'b') return visit(Truth{});
  if (dtype.kind == 'f') {
    if (dtype.bytes == 2) return visit(Float16{});
    return dtype.bytes == 4 ? visit(float{}) : visit(double{});
  }
  switch (dtype.bytes) {
    case 1: return either(std::int8_t{}, std::uint8_t{});
    case 2: return either(std::int16_t{}, std::uint16_t{});
    case 4: return either(std::int32_t{}, std::uint32_t{});
    default: return either(std::int64_t{}, std::uint64_t{});
  }
}

}  // namespace detail
}  // namespace tenon
