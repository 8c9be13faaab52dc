#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/table/data_frame.hpp"
#include "tenon/data/table/encoder/fitted.hpp"
#include "tenon/data/table/encoder/options.hpp"
#include "tenon/data/table/text/cell_type.hpp"

namespace tenon::detail {

/// Numbers a column's distinct values, whatever its type.
TENON_LAZY struct Levels {
  std::vector<std::string> texts;
  std::vector<std::size_t> of_row;

  TENON_COLD explicit Levels(const TableColumn& column) : texts{column.categories} {
    const std::size_t missing = texts.size();
    texts.emplace_back();
    std::map<double, std::size_t> numbered;
    of_row.reserve(column.values.size());
    for (const double value : column.values) {
      if (std::isnan(value)) {
        of_row.push_back(missing);
      } else if (column.type == ColumnType::category) {
        if (!(value >= 0 && value < static_cast<double>(missing)))
          fail("column '", column.name, "' has no category ", value);
        of_row.push_back(static_cast<std::size_t>(value));
      } else {
        const auto [level, is_new] = numbered.try_emplace(value, texts.size());
        if (is_new) texts.push_back(column.spell(value));
        of_row.push_back(level->second);
      }
    }
  }
};

/// What a category has in common with its other spellings: "Yes" and "true", "7" and "7.0", "Red" and "red".
TENON_LAZY TENON_COLD std::string loose_spelling(std::string_view category) {
  if (const auto boolean = parse_boolean(category)) return *boolean ? "true" : "false";
  if (const auto date = parse_date(category); date.any() && date.day_first == date.month_first)
    return date_text(*date.day_first);
  double value = 0;
  return parse_whole(category, value) && std::abs(value) < 0x1p53 ? number_text(value) : folded(category);
}

/// For each of `texts`, 1 more than its place in `vocabulary`, or 0. The same column may have another type in
/// another file, so a text also matches the only entry that is spelled much like it.
TENON_LAZY TENON_COLD std::vector<std::size_t> look_up(const std::vector<std::string>& texts,
                                                       const std::vector<std::string>& vocabulary) {
  std::map<std::string, std::size_t> exact, loose;
  for (std::size_t i = 0; i < vocabulary.size(); ++i) {
    exact[vocabulary[i]] = i + 1;
    if (const auto [entry, is_new] = loose.emplace(loose_spelling(vocabulary[i]), i + 1); !is_new)
      entry->second = 0;
  }
  std::vector<std::size_t> slots;
  slots.reserve(texts.size());
  for (const std::string& text : texts)
    slots.push_back(exact.contains(text) ? exact[text] : loose[loose_spelling(text)]);
  return slots;
}

/// The categories of at least `min_count` rows, or the `most` commonest. Numbers come in their order, then
/// words.
TENON_LAZY TENON_COLD std::vector<std::string> fit_vocabulary(const TableColumn& column,
                                                              std::size_t min_count, std::size_t most) {
  const Levels<> levels{column};
  std::vector<std::size_t> counts(levels.texts.size());
  for (const std::size_t level : levels.of_row) ++counts[level];
  struct Entry {
    std::size_t count;
    std::pair<double, std::string> order;
  };
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    double number = 0;
    if (!parse_whole(levels.texts[i], number) || std::isnan(number)) number = HUGE_VAL;
    if (counts[i] > 0 && counts[i] >= min_count) entries.push_back({counts[i], {number, levels.texts[i]}});
  }
  const auto sort_by = [&](bool count_first) {
    std::sort(entries.begin(), entries.end(), [count_first](const Entry& a, const Entry& b) {
      return count_first && a.count != b.count ? a.count > b.count : a.order < b.order;
    });
  };
  if (entries.size() > most) {
    sort_by(true);
    entries.resize(most);
  }
  sort_by(false);
  std::vector<std::string> vocabulary;
  vocabulary.reserve(entries.size());
  for (Entry& entry : entries) vocabulary.push_back(std::move(entry.order.second));
  return vocabulary;
}

/// Learns what to put in the gaps of a column of values, and then its scale with the gaps filled.
TENON_LAZY TENON_COLD ColumnEncoding fit_values(const TableColumn& column, const EncoderOptions& options) {
  std::vector<double> values = column.values;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty())
    fail("column '", column.name,
         "' has no values in the training rows; leave it out with EncoderOptions::drop");
  std::sort(values.begin(), values.end());
  // About the median, so that a constant column has exactly its value and no spread.
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  const auto mean = [&] {
    double sum = 0;
    for (const double value : values) sum += value - median;
    return median + sum / static_cast<double>(values.size());
  };
  ColumnEncoding encoding{.name = column.name,
                          .type = column.type,
                          .marks_missing = options.mark_missing && values.size() < column.values.size()};
  if (options.impute != Imputation::zero)
    encoding.fill = options.impute == Imputation::mean ? mean() : median;
  if (column.type == ColumnType::boolean || options.scaling == NumberScaling::none) return encoding;

  values.resize(column.values.size(), encoding.fill);
  if (options.scaling == NumberScaling::standard) {
    encoding.offset = mean();
    double squares = 0;
    for (const double value : values) squares += (value - encoding.offset) * (value - encoding.offset);
    encoding.scale = std::sqrt(squares / static_cast<double>(values.size()));
  } else {
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    encoding.offset = *low;
    encoding.scale = *high - *low;
  }
  if (encoding.scale == 0) encoding.scale = 1;
  if (!std::isfinite(encoding.scale)) fail("column '", column.name, "' has values too large to scale");
  return encoding;
}

}  // namespace tenon::detail
