#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/arrays/npz_writer.hpp"
#include "tenon/data/table/encoder/fitted.hpp"

// An encoder is saved as an NPZ file, which docs/tables.md describes.

namespace tenon::detail {

inline constexpr int encoder_version = 1;
inline constexpr std::size_t numbers_per_column = 6;

TENON_LAZY TENON_COLD void write_encoder(const std::filesystem::path& path, const FittedColumns& fitted) {
  std::vector<double> numbers;
  std::vector<std::uint8_t> texts;
  const auto add_text = [&](const std::string& text) {
    if (text.find('\0') != std::string::npos)
      fail(path.string(), ": a name or category has a zero byte in it");
    texts.insert(texts.end(), text.c_str(), text.c_str() + text.size() + 1);
  };
  for (const auto* columns : {&fitted.inputs, &fitted.targets}) {
    for (const ColumnEncoding& column : *columns) {
      numbers.insert(numbers.end(),
                     {static_cast<double>(column.type), column.marks_missing ? 1.0 : 0.0, column.fill,
                      column.offset, column.scale, static_cast<double>(column.vocabulary.size())});
      add_text(column.name);
      for (const std::string& category : column.vocabulary) add_text(category);
    }
  }
  const std::vector<double> layout{static_cast<double>(fitted.inputs.size()), fitted.one_hot ? 1.0 : 0.0,
                                   static_cast<double>(fitted.width),
                                   static_cast<double>(fitted.unnamed_columns)};
  write_npz(path, {{"encoder_version", encoder_version},
                   {"layout", layout},
                   {"columns", {numbers, {numbers.size() / numbers_per_column, numbers_per_column}}},
                   {"texts", texts}});
}

TENON_LAZY TENON_COLD FittedColumns read_encoder(const std::filesystem::path& path) {
  const NpzReader npz{path};
  const auto check = [&](bool sound) {
    if (!sound) fail(path.string(), ": corrupt: its arrays do not describe an encoder");
  };
  const auto count = [&](double value, double most) {
    check(value >= 0 && value <= most && value == std::trunc(value));
    return static_cast<std::size_t>(value);
  };
  const auto version = npz["encoder_version"].as<double>();
  check(version.size() == 1);
  if (*version.data() != encoder_version)
    fail(path.string(), ": expected an encoder of version ", encoder_version, ", found ", *version.data());
  const auto layout = npz["layout"].as<double>();
  const auto numbers = npz["columns"].as<double>();
  const auto bytes = npz["texts"].as<std::uint8_t>();
  check(layout.size() == 4 && numbers.size() % numbers_per_column == 0);

  std::string_view texts{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  const auto take_text = [&] {
    const std::size_t end = texts.find('\0');
    check(end != std::string_view::npos);
    return std::string{std::exchange(texts, texts.substr(end + 1)).substr(0, end)};
  };
  constexpr double most = 0x1p32;
  const std::size_t inputs = count(layout.data()[0], most);
  FittedColumns fitted{.one_hot = layout.data()[1] != 0,
                       .width = count(layout.data()[2], most),
                       .unnamed_columns = count(layout.data()[3], most)};
  for (const double* row = numbers.data(); row != numbers.data() + numbers.size();
       row += numbers_per_column) {
    ColumnEncoding column{take_text(), static_cast<ColumnType>(count(row[0], 3)), row[1] != 0, row[2], row[3],
                          row[4]};
    check(std::isfinite(column.fill + column.offset) && column.scale > 0);
    for (std::size_t left = count(row[5], most); left > 0; --left) column.vocabulary.push_back(take_text());
    (fitted.inputs.size() < inputs ? fitted.inputs : fitted.targets).push_back(std::move(column));
  }
  check(texts.empty() && fitted.inputs.size() == inputs);
  return fitted;
}

}  // namespace tenon::detail
