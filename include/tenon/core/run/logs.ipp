#pragma once

#include "tenon/core/run/logs.hpp"

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/error.hpp"

namespace tenon {

TENON_COLD TENON_COMPILED double Logs::operator[](std::string_view name) const {
  std::string known;
  for (const auto& [key, value] : values) {
    if (key == name) return value;
    known.append(known.empty() ? "" : ", ").append(key);
  }
  detail::fail("there is no \"", name, "\" among the logged values: ", known);
}

TENON_COLD TENON_COMPILED std::ostream& operator<<(std::ostream& out, const Logs& logs) {
  const char* separator = "";
  for (const auto& [name, value] : logs.values) {
    const bool readable = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e6);
    out << detail::text(std::exchange(separator, "  "), name, ' ', readable ? std::fixed : std::scientific,
                        std::setprecision(readable ? 4 : 2), value);
  }
  return out;
}

TENON_COLD TENON_COMPILED std::vector<double> History::operator[](std::string_view name) const {
  std::vector<double> course(epochs.size());
  for (std::size_t i = 0; i < epochs.size(); ++i) course[i] = epochs[i][name];
  return course;
}

}  // namespace tenon
