#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/allocate.hpp"
#include "tenon/data/table/column_finder.hpp"
#include "tenon/data/table/encoder.hpp"
#include "tenon/data/table/encoder/column_encoding.hpp"
#include "tenon/data/table/encoder/file.hpp"

namespace tenon {
namespace detail {

TENON_LAZY [[noreturn]] TENON_COLD void refuse_cell(const DataFrame& frame, const TableColumn& column,
                                                    std::size_t row, const std::string& cause) {
  fail(row < frame.lines.size() ? text("line ", frame.lines[row]) : text("row ", row), ", column '",
       column.name, "': '", column.text(row), "' ", cause);
}

TENON_LAZY void check_complete(const DataFrame& frame, const TableColumn& column) {
  for (std::size_t row = 0; row < frame.rows(); ++row) {
    if (std::isnan(column.values[row]))
      refuse_cell(frame, column, row, "is missing, which a target may not be");
  }
}

TENON_LAZY void check_no_infinity(const DataFrame& frame, const TableColumn& column) {
  for (std::size_t row = 0; row < frame.rows(); ++row) {
    if (std::isinf(column.values[row])) refuse_cell(frame, column, row, "is too large");
  }
}

TENON_LAZY void put_values(const DataFrame& frame, const TableColumn& column, const ColumnEncoding& encoding,
                           float* out, std::size_t stride) {
  const bool booleans_as_digits = encoding.type == ColumnType::boolean && column.type == ColumnType::number;
  for (std::size_t row = 0; row < frame.rows(); ++row) {
    double value = column.values[row];
    if (column.type != encoding.type && !std::isnan(value) &&
        !(booleans_as_digits && (value == 0 || value == 1))) {
      if (!is_missing(column.text(row)))
        refuse_cell(
            frame, column, row,
            text("is a ", name_of(column.type), ", but training had a ", name_of(encoding.type), " there"));
      value = std::numeric_limits<double>::quiet_NaN();
    }
    const double scaled = ((std::isnan(value) ? encoding.fill : value) - encoding.offset) / encoding.scale;
    if (!(std::abs(scaled) <= std::numeric_limits<float>::max()))
      refuse_cell(frame, column, row, "is too large");
    out[row * stride] = static_cast<float>(scaled);
    if (encoding.marks_missing) out[row * stride + 1] = std::isnan(value) ? 1 : 0;
  }
}

TENON_LAZY TENON_COLD std::vector<std::size_t> slots_of(const TableColumn& column,
                                                        const ColumnEncoding& encoding) {
  Levels<> levels{column};
  const std::vector<std::size_t> slots = look_up(levels.texts, encoding.vocabulary);
  for (std::size_t& level : levels.of_row) level = slots[level];
  return std::move(levels.of_row);
}

TENON_LAZY TENON_COLD ColumnEncoding fit_categories(const TableColumn& column,
                                                    const EncoderOptions& options) {
  constexpr std::size_t most_one_hot = 100;
  auto vocabulary =
      fit_vocabulary(column, options.min_count, options.max_categories.value_or(column.values.size()));
  if (options.encoding == CategoryEncoding::one_hot && !options.max_categories &&
      vocabulary.size() > most_one_hot) {
    fail("column '", column.name, "' has ", vocabulary.size(), " categories in ", column.values.size(),
         " rows, as names and ids do; leave it out with EncoderOptions::drop, or set max_categories");
  }
  return {.name = column.name, .type = ColumnType::category, .vocabulary = std::move(vocabulary)};
}

TENON_LAZY [[nodiscard]] TENON_COLD ColumnFinder<> finder_for(const DataFrame& frame,
                                                              const FittedColumns& fitted) {
  const std::size_t count = frame.columns.size();
  // Without names, a column that is absent would move the others along unnoticed.
  if (!frame.has_names && fitted.unnamed_columns != 0 && count != fitted.unnamed_columns &&
      count != fitted.inputs.size())
    fail("expected ", fitted.unnamed_columns, " columns, as in training, found ", count);
  for (const TableColumn& column : frame.columns) {
    if (column.values.size() != frame.rows())
      fail("column '", column.name, "' has ", column.values.size(), " rows, but the first has ",
           frame.rows());
  }
  return {frame.names(), count};
}

}  // namespace detail

TENON_LAZY_ENTRY TableEncoder::TableEncoder(const DataFrame& train, const EncoderOptions& options) {
  detail::located(train.source, [&] { fit(train, options); });
}

TENON_LAZY_ENTRY TableEncoder TableEncoder::load(const std::filesystem::path& path) {
  TableEncoder encoder{detail::read_encoder(path)};
  if (encoder.features().size() > encoder.width())
    detail::fail(path.string(), ": corrupt: its width is too small");
  return encoder;
}

TENON_LAZY_ENTRY void TableEncoder::save(const std::filesystem::path& path) const {
  detail::write_encoder(path, fitted_);
}

TENON_LAZY_ENTRY std::vector<std::string> TableEncoder::features() const {
  std::vector<std::string> names;
  for (const detail::ColumnEncoding& input : fitted_.inputs) {
    const bool one_hot = fitted_.one_hot && input.type == ColumnType::category;
    names.push_back(one_hot ? input.name + " is unseen" : input.name);
    if (input.marks_missing) names.push_back(input.name + " is missing");
    if (!one_hot) continue;
    for (const std::string& category : input.vocabulary)
      names.push_back(input.name + (category.empty() ? " is missing" : '=' + category));
  }
  return names;
}

TENON_LAZY_ENTRY xt::xarray<float> TableEncoder::inputs(const DataFrame& frame) const {
  return detail::located(frame.source, [&] {
    const detail::ColumnFinder<> finder = detail::finder_for(frame, fitted_);
    auto array = detail::allocate_array<float>({frame.rows(), width()});
    std::fill_n(array.data(), array.size(), 0.0F);
    std::size_t at = 0, first_index = 0;
    for (const detail::ColumnEncoding& input : fitted_.inputs) {
      const TableColumn& column = frame.columns[finder.find(input.name)];
      if (input.type != ColumnType::category) {
        detail::put_values(frame, column, input, array.data() + at, width());
        at += input.marks_missing ? 2 : 1;
        continue;
      }
      const std::vector<std::size_t> slots = detail::slots_of(column, input);
      for (std::size_t row = 0; row < frame.rows(); ++row) {
        float* const out = array.data() + row * width() + at;
        out[fitted_.one_hot ? slots[row] : 0] =
            static_cast<float>(fitted_.one_hot ? 1 : first_index + slots[row]);
      }
      first_index += 1 + input.vocabulary.size();
      at += fitted_.one_hot ? 1 + input.vocabulary.size() : 1;
    }
    return array;
  });
}

TENON_LAZY_ENTRY xt::xarray<float> TableEncoder::targets(const DataFrame& frame) const {
  return detail::located(frame.source, [&] {
    const std::size_t count = fitted_.targets.size();
    if (count == 0) detail::fail("the encoder has no targets; name them in EncoderOptions::targets");
    const detail::ColumnFinder<> finder = detail::finder_for(frame, fitted_);
    auto array = detail::allocate_array<float>(count == 1 ? detail::Dims{frame.rows()}
                                                          : detail::Dims{frame.rows(), count});
    for (std::size_t i = 0; i < count; ++i) {
      const detail::ColumnEncoding& target = fitted_.targets[i];
      const TableColumn& column = frame.columns[finder.find(target.name)];
      detail::check_complete(frame, column);
      if (target.type != ColumnType::category) {
        detail::put_values(frame, column, target, array.data() + i, count);
        continue;
      }
      const std::vector<std::size_t> slots = detail::slots_of(column, target);
      for (std::size_t row = 0; row < frame.rows(); ++row) {
        if (slots[row] == 0)
          detail::refuse_cell(frame, column, row, "is a class that the training rows do not have");
        array.data()[row * count + i] = static_cast<float>(slots[row] - 1);
      }
    }
    return array;
  });
}

TENON_LAZY_ENTRY void TableEncoder::fit(const DataFrame& train, const EncoderOptions& options) {
  if (train.rows() == 0) detail::fail("there are no rows to fit an encoder on");
  fitted_ = {.one_hot = options.encoding == CategoryEncoding::one_hot,
             .unnamed_columns = train.has_names ? 0 : train.columns.size()};
  const detail::ColumnFinder<> finder = detail::finder_for(train, fitted_);
  std::vector<bool> categorical(train.columns.size());
  for (const ColumnRef& column : options.categorical) categorical[finder.find(column)] = true;
  const auto column_at = [&](std::size_t i) -> const TableColumn& {
    categorical[i] = categorical[i] || train.columns[i].type == ColumnType::category;
    return train.columns[finder.find(train.columns[i].name)];  // Refuses a name that is there twice.
  };

  ColumnList dropped = options.drop;
  for (const ColumnRef& target : options.targets) {
    const std::size_t i = finder.find(target);
    const TableColumn& column = column_at(i);
    detail::check_complete(train, column);
    fitted_.targets.push_back(
        {.name = column.name, .type = categorical[i] ? ColumnType::category : column.type});
    if (categorical[i]) fitted_.targets.back().vocabulary = detail::fit_vocabulary(column, 1, train.rows());
    dropped.push_back(target);
    for (const ColumnRef& input : options.inputs) {
      if (finder.find(input) == i) detail::fail("column '", column.name, "' is both an input and a target");
    }
  }
  // pandas's index and R's row names would give away the order of the rows.
  if (options.inputs.empty() && train.columns[0].name.empty()) dropped.emplace_back(0);
  for (const std::size_t i : finder.choose(options.inputs, dropped)) {
    const TableColumn& column = column_at(i);
    if (!categorical[i]) detail::check_no_infinity(train, column);
    fitted_.inputs.push_back(categorical[i] ? detail::fit_categories(column, options)
                                            : detail::fit_values(column, options));
  }

  const std::size_t needed = features().size();
  fitted_.width = options.width.value_or(needed);
  if (needed > width())
    detail::fail("the inputs need a width of ", needed, ", but EncoderOptions::width is ", width());
  if (vocabulary_size() > std::size_t{1} << std::numeric_limits<float>::digits)
    detail::fail("a float cannot index ", vocabulary_size(),
                 " categories; set EncoderOptions::max_categories");
}

}  // namespace tenon
