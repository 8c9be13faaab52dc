#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/data/io/folder.hpp"
#include "tenon/data/table/text/cell_number.hpp"

// Dates are held as days since 1970-01-01, with the time of day as the fraction.

namespace tenon::detail {

inline constexpr int seconds_per_day = 86400;

/// What a cell means if the day comes before the month, and if it comes after. Most spellings allow one
/// meaning, which is then in both.
struct DateReadings {
  std::optional<double> day_first, month_first;
  bool dotted = false;  ///< Countries that write dots put the day first.

  [[nodiscard]] bool any() const { return day_first || month_first; }
};

/// A year, month or day, and what follows it.
struct DateField {
  int value = 0;
  std::size_t digits = 0;  ///< None for a month's name.
  char separator = '\0';
};

TENON_LAZY inline std::optional<DateField> take_date_field(std::string_view& text) {
  static constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                           "may",       "june",     "july",     "august",
                                                           "september", "october",  "november", "december"};
  DateField field;
  const std::string_view digits = take_digits(text);
  field.digits = digits.size();
  if (field.digits == 3 || field.digits > 4) return std::nullopt;
  for (const char digit : digits) field.value = 10 * field.value + (digit - '0');
  if (digits.empty()) {
    const std::string name =
        lower_case(text.substr(0, text.substr(0, 10).find_first_of(" -/.,")).substr(0, 10));
    const auto month = std::ranges::find_if(months, [&](auto whole) { return whole.starts_with(name); });
    if (name.size() < 3 || month == months.end()) return std::nullopt;
    field.value = static_cast<int>(month - months.begin()) + 1;
    text.remove_prefix(name.size());
  }
  if (!text.empty()) {
    field.separator = text.front();
    text.remove_prefix(1);
    if (field.separator == ',' || field.separator == '.') take_prefix(text, " ");
  }
  return field;
}

/// The seconds from midnight UTC of "13:05", "1:05:30.25 PM" or "13:05:30+01:00".
TENON_LAZY inline std::optional<double> parse_time(std::string_view text) {
  bool valid = true;
  const auto two_digits = [&](int most) {
    std::string_view front = text.substr(0, 2);
    int value = 0;
    const std::string_view digits = take_digits(front);
    for (const char digit : digits) value = 10 * value + (digit - '0');
    text.remove_prefix(digits.size());
    valid = valid && !digits.empty() && value <= most;
    return value;
  };
  int hour = two_digits(24);
  if (!take_prefix(text, ":")) return std::nullopt;
  double seconds = 60 * two_digits(59);
  if (take_prefix(text, ":")) seconds += two_digits(60);
  if (take_prefix(text, ".") || take_prefix(text, ",")) {
    double place = 1;
    for (const char digit : take_digits(text)) seconds += (digit - '0') * (place /= 10);
  }
  if (!text.empty()) {
    text = trimmed(text);
    const bool afternoon = take_prefix(text, "PM") || take_prefix(text, "pm");
    if (afternoon || take_prefix(text, "AM") || take_prefix(text, "am")) {
      valid = valid && hour <= 12;
      hour = hour % 12 + (afternoon ? 12 : 0);
    }
    text = trimmed(text);
    if (text == "Z" || text == "UTC" || text == "GMT") text = {};
    if (const bool east = take_prefix(text, "+"); east || take_prefix(text, "-")) {
      int offset = 3600 * two_digits(23);
      if (take_prefix(text, ":") || !text.empty()) offset += 60 * two_digits(59);
      seconds += east ? -offset : offset;
    }
  }
  return valid && text.empty() ? std::optional{3600 * hour + seconds} : std::nullopt;
}

TENON_LAZY inline std::optional<double> days_since_1970(int year, int month, int day, double seconds) {
  const auto date = std::chrono::year{year} / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days{date}.time_since_epoch().count()) +
         seconds / seconds_per_day;
}

/// The usual spelling, whose fields are at fixed places.
TENON_LAZY inline std::optional<double> parse_iso_date(std::string_view cell) {
  if (cell.size() < 10 || cell[4] != '-' || cell[7] != '-') return std::nullopt;
  bool valid = cell.size() == 10 || cell[10] == ' ' || cell[10] == 'T';
  const auto pair = [&](std::size_t at) {
    valid = valid && is_digit(cell[at]) && is_digit(cell[at + 1]);
    return 10 * (cell[at] - '0') + (cell[at + 1] - '0');
  };
  const int year = 100 * pair(0) + pair(2), month = pair(5), day = pair(8);
  if (cell.size() == 19 && cell[13] == ':' && cell[16] == ':') {
    const int hour = pair(11), minute = pair(14), second = pair(17);
    if (valid && hour < 24 && minute < 60 && second < 60)
      return days_since_1970(year, month, day, 3600 * hour + 60 * minute + second);
  }
  const auto seconds = cell.size() == 10 ? std::optional{0.0} : parse_time(cell.substr(11));
  return valid && seconds ? days_since_1970(year, month, day, *seconds) : std::nullopt;
}

/// Reads 2024-01-31, 2024/01/31, 31.01.2024, 1/31/24, 31 Jan 2024, Jan 31, 2024, each with a time or without,
/// and the months 2024-01 and Jan 2024.
TENON_LAZY inline DateReadings parse_date(std::string_view cell) {
  const auto first = take_date_field(cell);
  const auto second = first ? take_date_field(cell) : std::nullopt;
  if (!second) return {};
  const bool only_month = second->separator == '\0';
  const auto third = only_month ? DateField{.value = 1, .digits = 1} : take_date_field(cell);
  if (!third || third->digits == 0) return {};
  const bool has_time = std::string_view{" T,"}.find(third->separator) != std::string_view::npos;
  const auto seconds = has_time ? parse_time(cell) : std::optional{0.0};
  if (!seconds || (!has_time && third->separator != '\0')) return {};

  const auto days = [&](DateField year, DateField month, DateField day) -> std::optional<double> {
    if (year.digits < 2 || month.digits > 2 || day.digits > 2 || day.digits == 0) return std::nullopt;
    if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
    return days_since_1970(year.value, month.value, day.value, *seconds);
  };
  const auto either_way = [](std::optional<double> value) { return DateReadings{value, value}; };
  const char mark = first->separator;
  if (std::string_view{"-/. "}.find(mark) == std::string_view::npos) return {};
  if (only_month) {
    if (first->digits == 4 && second->digits == 2 && mark == '-')
      return either_way(days(*first, *second, *third));
    return first->digits == 0 && second->digits == 4 ? either_way(days(*second, *first, *third))
                                                     : DateReadings{};
  }
  if (first->digits == 0) return either_way(days(*third, *first, *second));
  if (second->digits != 0 && (mark == ' ' || second->separator != mark)) return {};
  if (first->digits == 4) return either_way(days(*first, *second, *third));
  if (second->digits == 0) return either_way(days(*third, *second, *first));
  // Versions and part numbers look like 1.2.10 and 10-12-14.
  if (third->digits == 2 && (mark == '-' || (mark == '.' && first->digits + second->digits < 4))) return {};
  return {days(*third, *second, *first), days(*third, *first, *second), mark == '.'};
}

/// Spells a date as ISO 8601 does, to the second, and without the time if that is midnight.
TENON_LAZY inline std::string date_text(double days) {
  const std::chrono::sys_seconds moment{std::chrono::seconds{std::llround(days * seconds_per_day)}};
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date{midnight};
  const std::int64_t seconds = (moment - midnight).count();
  const auto padded = [](const char* before, std::int64_t value) {
    return before + std::string{value < 10 ? "0" : ""} + std::to_string(value);
  };
  std::string spelled = std::to_string(int{date.year()}) + padded("-", unsigned{date.month()}) +
                        padded("-", unsigned{date.day()});
  if (seconds == 0) return spelled;
  return spelled + padded(" ", seconds / 3600) + padded(":", seconds / 60 % 60) + padded(":", seconds % 60);
}

}  // namespace tenon::detail
