#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "tenon/core/config.hpp"
#include "tenon/data/io/folder.hpp"
#include "tenon/data/table/text/cells.hpp"

namespace tenon::detail {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline bool only_digits(std::string_view text) {
  return text.find_first_not_of(decimal_digits) == std::string_view::npos;
}
inline bool has_digit(std::string_view text) {
  return text.find_first_of(decimal_digits) != std::string_view::npos;
}

/// Removes `start` from the front of `text`, if it is there.
inline bool take_prefix(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  if (found) text.remove_prefix(start.size());
  return found;
}

inline std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

template <class T>
bool parse_whole(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

/// Reads a number as programs write it, with a decimal point.
inline bool parse_plain_number(std::string_view cell, double& value) {
  return !cell.empty() && is_digit(cell.back()) && parse_whole(cell, value);
}

/// A number as people write it, taken apart.
struct SpelledNumber {
  std::string plain;      ///< As `from_chars` wants it. Empty if its marks are out of place.
  std::string_view unit;  ///< A currency, "%" or nothing.
};

/// Removes a currency or a per cent sign from either end.
inline std::string_view take_unit(std::string_view& cell) {
  if (cell.empty() || (is_digit(cell.front()) && is_digit(cell.back()))) return {};
  for (const std::string_view unit :
       {"%", "US$", "R$", "$", "\u20ac", "\u00a3", "\u00a5", "\u20b9", "\u20a9", "\u20bd", "USD", "EUR",
        "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD"}) {
    std::string_view rest = cell;
    if (rest.ends_with(unit)) {
      rest.remove_suffix(unit.size());
    } else if (!take_prefix(rest, unit)) {
      continue;
    }
    if (rest.ends_with("\u202f")) rest.remove_suffix(3);
    const bool is_code = unit.back() >= 'A' && unit.back() <= 'Z';
    if (is_code && trimmed(rest).size() + unit.size() == cell.size()) return {};  // "CAD12" is a name.
    cell = trimmed(rest);
    return unit;
  }
  return {};
}

/// Takes away a plus sign, marks between thousands and a unit, and respells minus signs and the decimal mark.
TENON_LAZY inline SpelledNumber respell_number(std::string_view cell, char decimal) {
  SpelledNumber number;
  const auto take_sign = [&] {
    if (!number.plain.empty()) return;
    if (cell.starts_with('(') && cell.ends_with(')')) {  // As accountants write it.
      cell = cell.substr(1, cell.size() - 2);
      number.plain = "-";
    } else if (take_prefix(cell, "-") || take_prefix(cell, "\u2212")) {
      number.plain = "-";
    } else if (cell.ends_with('-')) {
      cell.remove_suffix(1);
      number.plain = "-";
    }
  };
  const bool plus = take_prefix(cell, "+");
  take_sign();
  number.unit = take_unit(cell);
  take_sign();
  const std::string_view other_mark = decimal == '.' ? "," : ".";
  if ((plus && !number.plain.empty()) || cell.starts_with(other_mark)) return {};
  const std::string_view lead = take_digits(cell);
  number.plain += lead;
  if (!lead.empty() && lead.size() <= 3 && !lead.starts_with('0')) {
    const auto take_mark = [&](std::string_view mark) { return take_prefix(cell, mark); };
    while (std::ranges::any_of(
        std::initializer_list<std::string_view>{other_mark, " ", "\u00a0", "\u202f", "'", "\u2019"},
        take_mark)) {
      const std::string_view group = take_digits(cell);
      if (group.size() != 3) return {};
      number.plain += group;
    }
  }
  if (cell.starts_with(other_mark)) return {};
  if (take_prefix(cell, {&decimal, 1})) number.plain += '.';
  number.plain += cell;
  if (number.unit == "%") number.plain += "e-2";
  return number;
}

/// The number in a cell, if it spells one that `T` can hold.
template <class T>
std::optional<T> parse_number(std::string_view cell, char decimal) {
  T value{};
  return parse_whole(respell_number(cell, decimal).plain, value) ? std::optional{value} : std::nullopt;
}

/// Rules out most names and ids at a glance. Beside digits, the only letters of a number are those of an
/// exponent, or of a currency that a space or '$' sets off.
inline bool may_be_number(std::string_view cell) {
  bool digits = false, small_letters = false, capitals = false, set_off = false;
  for (const char c : cell) {
    digits |= is_digit(c);
    small_letters |= c >= 'a' && c <= 'z' && c != 'e';
    capitals |= c >= 'A' && c <= 'Z' && c != 'E';
    set_off |= c == ' ' || c == '$' || (c & 0x80) != 0;
  }
  if (!digits) return cell.find_first_of("iI") < 2 && cell.size() <= 9;  // "-Infinity".
  return !small_letters && (!capitals || set_off);
}

/// Whether a cell is a number under either decimal mark.
TENON_LAZY inline bool is_number(std::string_view cell) {
  double value = 0;
  if (parse_plain_number(cell, value)) return true;
  if (!may_be_number(cell)) return false;
  return parse_number<double>(cell, '.') || parse_number<double>(cell, ',');
}

}  // namespace tenon::detail
