#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/table/text/cells.hpp"

// Most cells are a few digits, perhaps with a sign and a decimal mark. These are read eight bytes at a time,
// with no branch that depends on their length or sign, and give exactly what `from_chars` would.

namespace tenon::detail {

/// `digits` / 10^`places`.
struct Decimal {
  std::uint64_t digits = 0;
  std::size_t places = 0;
  std::size_t negative = 0;
};

inline constexpr std::size_t most_digits = 19;

/// 1, -1, 10, -10, 100 and so on.
template <class T>
inline constexpr auto signed_powers = [] {
  std::array<T, 2 * (most_digits + 1)> powers{1, -1};
  for (std::size_t i = 2; i < powers.size(); ++i) powers[i] = 10 * powers[i - 2];
  return powers;
}();

/// Eight bytes less '0', so that digits are their values.
inline std::uint64_t load_digits(const char* at) { return load_word(at) ^ (each_byte * '0'); }

/// The top bit of each byte that is over 9.
inline std::uint64_t non_digits(std::uint64_t word) {
  return ((word + each_byte * (0x80 - 10)) | word) & (each_byte * 0x80);
}

/// The number of eight digits: joins neighbours, then pairs, then fours.
inline std::uint64_t join_digits(std::uint64_t word) {
  word = (word * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  word = (word * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  return word * (1 + (std::uint64_t{10'000} << 32)) >> 32;
}

/// Appends the run of digits at `at` to `number`, and says how long it was.
inline std::size_t take_digit_run(const char*& at, std::uint64_t& number) {
  static constexpr std::array<std::uint32_t, 9> powers{1,       10,        100,        1000,       10'000,
                                                       100'000, 1'000'000, 10'000'000, 100'000'000};
  for (const char* const first = at;;) {
    const std::uint64_t word = load_digits(at);
    const auto count = static_cast<unsigned>(std::countr_zero(non_digits(word))) / 8;
    const unsigned half_shift = 32 - 4 * count;  // A shift by all 64 bits is undefined.
    number = number * powers[count] + join_digits(word << half_shift << half_shift);
    at += count;
    if (count < 8) return static_cast<std::size_t>(at - first);
  }
}

[[gnu::always_inline]] inline bool parse_decimal(std::string_view cell, char mark, Decimal& number) {
  if (cell.empty()) return false;
  number.negative = cell[0] == '-' ? 1 : 0;
  const char* at = cell.data() + number.negative;
  const std::size_t size = cell.size() - number.negative;
  if (size - 1 < 8) {
    std::uint64_t word = load_digits(at) << (64 - 8 * size);
    if (const std::uint64_t others = non_digits(word); others != 0) {
      number.places = 7 - static_cast<std::size_t>(std::countr_zero(others)) / 8;
      if ((others & (others - 1)) != 0 || at[size - 1 - number.places] != mark || size == 1) return false;
      word = (word & ((others >> 7U) - 1)) << 8U | (word & ~((others << 1U) - 1));  // Closes the gap.
    }
    number.digits = join_digits(word);
    return true;
  }
  if (size > most_digits + 1) return false;
  const char* const end = at + size;
  std::size_t count = take_digit_run(at, number.digits);
  if (at < end && *at == mark) count += number.places = take_digit_run(++at, number.digits);
  return at == end && count > 0 && count <= most_digits && number.digits >> 63U == 0;
}

/// Whether a double, even if it is off in its last two bits, rounds to the right float, and to no large one.
inline bool rounds_safely_to_float(double value) {
  const std::uint64_t past_half_way = (std::bit_cast<std::uint64_t>(value) + 0x10000004U) & 0x1FFFFFFFU;
  return value > -0x1p24 && value < 0x1p24 && past_half_way > 8;
}

/// False for any other cell. It must be one of `TextLines`, whose padding makes it safe to read past the end.
template <Storable T>
[[gnu::always_inline]] inline bool parse_short_number(std::string_view cell, char mark, T& value) {
  Decimal number;
  if (!parse_decimal(cell, mark, number)) return false;
  const auto digits = static_cast<std::int64_t>(number.digits);
  if constexpr (std::floating_point<T>) {
    const std::size_t power = 2 * number.places + number.negative;
    // Where `T` holds both exactly, one division rounds correctly.
    if (number.digits >> std::numeric_limits<T>::digits == 0 && (sizeof(T) == 8 || number.places <= 10))
        [[likely]] {
      value = static_cast<T>(digits) / signed_powers<T>[power];
      return true;
    }
    const double close = static_cast<double>(digits) / signed_powers<double>[power];
    value = static_cast<T>(close);
    return std::same_as<T, float> && rounds_safely_to_float(close);
  } else {
    const std::int64_t whole = number.negative != 0 ? -digits : digits;
    value = static_cast<T>(whole);
    return number.places == 0 && fits<T>(whole);
  }
}

}  // namespace tenon::detail
