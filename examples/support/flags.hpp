#pragma once

#include <getopt.h>

#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <initializer_list>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// The examples' command lines, read by getopt_long.

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

/// The values of a flag that takes one each time: `--name a --name b`. Numbers may also come as in `2,15`.
template <class T>
struct Repeated {
  std::vector<T> values;
};

/// Binds `--name` to a variable, whose value is the default. A bool is a switch, and a vector takes any
/// number of values: `--name a b c`. An optional bool takes `true` or `false`.
struct Flag {
  const char* name;
  const char* help;
  void* variable;
  bool is_switch, is_list;
  bool (*read)(void* variable, std::string_view text);
  void (*print_default)(const void* variable);

  template <class T>
  Flag(const char* flag_name, T& target, const char* flag_help)
      : name{flag_name},
        help{flag_help},
        variable{&target},
        is_switch{std::is_same_v<T, bool>},
        is_list{is_vector<T>},
        read{[](void* erased, std::string_view text) { return parse(*static_cast<T*>(erased), text); }},
        print_default{[](const void* erased) { print(*static_cast<const T*>(erased)); }} {}

 private:
  template <class T>
  static bool parse(T& value, std::string_view text) {
    if constexpr (std::is_same_v<T, bool>) {
      value = true;
      return true;
    } else if constexpr (std::is_same_v<T, char>) {
      if (text.size() == 1) value = text[0];
      return text.size() == 1;
    } else if constexpr (std::is_arithmetic_v<T>) {
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
      return error == std::errc{} && end == text.data() + text.size();
    } else if constexpr (is_vector<T>) {
      return parse(value.emplace_back(), text);
    } else {
      value = text;
      return !text.empty() && !text.starts_with("--");
    }
  }

  template <class T>
  static bool parse(std::optional<T>& value, std::string_view text) {
    return parse(value.emplace(), text);
  }

  static bool parse(std::optional<bool>& value, std::string_view text) {
    value.reset();
    for (const char* word : {"true", "True", "yes", "on", "1"}) {
      if (text == word) value = true;
    }
    for (const char* word : {"false", "False", "no", "off", "0"}) {
      if (text == word) value = false;
    }
    return value.has_value();
  }

  template <class T>
  static bool parse(Repeated<T>& all, std::string_view text) {
    const std::size_t comma = std::is_arithmetic_v<T> ? text.find(',') : std::string_view::npos;
    return parse(all.values, text.substr(0, comma)) &&
           (comma == std::string_view::npos || parse(all, text.substr(comma + 1)));
  }

  template <class T>
  static void print(const T& value) {
    if constexpr (requires { std::cout << value; }) {
      if (value != T{}) std::cout << " (default: " << value << ')';
    }
  }
};

[[noreturn]] inline void print_help(const char* program, const char* about, const std::vector<Flag>& flags) {
  std::cout << "Usage: " << program << " [FLAG...]\n" << about << "\n\n";
  for (const Flag& flag : flags) {
    std::cout << "  --" << flag.name << (flag.is_switch ? "" : " VALUE") << (flag.is_list ? "..." : "")
              << "\n      " << flag.help;
    flag.print_default(flag.variable);
    std::cout << '\n';
  }
  std::exit(0);
}

/// Sets the flags' variables, and returns the names of those that were given. Exits after `--help`, and with
/// status 2 after a mistake. Words that belong to no flag are mistakes too, unless there is room for
/// `operands`.
inline std::vector<const char*> parse_flags(int argc, char** argv, const char* about,
                                            const std::vector<Flag>& flags,
                                            std::vector<std::string>* operands = nullptr) {
  constexpr int operand = 1;  // What getopt_long returns for a word that is not a flag.
  constexpr int first_flag = 256;
  std::vector<option> options(flags.size() + 2);
  options[flags.size()] = {"help", no_argument, nullptr, 'h'};
  for (int i = 0; const Flag& flag : flags) {
    options[i] = {flag.name, flag.is_switch ? no_argument : required_argument, nullptr, first_flag + i};
    ++i;
  }
  const auto refuse = [&](const auto&... why) {
    (std::cerr << ... << why) << "Try " << argv[0] << " --help\n";
    std::exit(2);
  };
  const auto take_operand = [&](const char* word) {
    if (operands == nullptr) refuse("error: unexpected '", word, "'\n");
    operands->emplace_back(word);
  };

  std::vector<const char*> given;
  const Flag* flag = nullptr;
  for (int found = 0; (found = getopt_long(argc, argv, "-h", options.data(), nullptr)) != -1;) {
    if (found == 'h') print_help(argv[0], about, flags);
    if (found == '?') refuse("");  // getopt_long has said why.
    if (found >= first_flag) flag = &flags[found - first_flag];
    const char* const value = optarg != nullptr ? optarg : "";
    if (found == operand && (flag == nullptr || !flag->is_list)) {
      take_operand(value);
      continue;
    }
    if (!flag->read(flag->variable, value)) refuse("error: --", flag->name, " cannot be '", value, "'\n");
    given.push_back(flag->name);
  }
  while (optind < argc) take_operand(argv[optind++]);  // What follows `--`.
  return given;
}
