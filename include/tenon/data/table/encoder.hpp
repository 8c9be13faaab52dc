#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/array_source.hpp"
#include "tenon/data/table/data_frame.hpp"
#include "tenon/data/table/encoder/fitted.hpp"
#include "tenon/data/table/encoder/options.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {

/// Turns the rows of a table into a network's inputs and targets. It learns its vocabularies, fill values and
/// scales once, from the training rows, and then prepares all rows alike.
class TableEncoder {
 public:
  TENON_LAZY_ENTRY TENON_COLD explicit TableEncoder(const DataFrame& train,
                                                    const EncoderOptions& options = {});

  TENON_LAZY_ENTRY [[nodiscard]] TENON_COLD static TableEncoder load(const std::filesystem::path& path);

  TENON_LAZY_ENTRY void save(const std::filesystem::path& path) const;

  /// The size of the network's `Input`.
  [[nodiscard]] std::size_t width() const { return fitted_.width; }

  /// What each input is, such as "age" or "port=S", up to any padding.
  TENON_LAZY_ENTRY [[nodiscard]] TENON_COLD std::vector<std::string> features() const;

  /// How many indices all the categories take together, which is the size of an `Embedding` for them.
  [[nodiscard]] std::size_t vocabulary_size() const {
    std::size_t size = 0;
    for (const detail::ColumnEncoding& input : fitted_.inputs)
      size += input.type == ColumnType::category ? 1 + input.vocabulary.size() : 0;
    return size;
  }

  /// The categories that a target's labels stand for, or none if it holds values.
  TENON_LAZY [[nodiscard]] std::vector<std::string> classes(std::size_t target = 0) const&& {
    return classes(target);
  }
  TENON_LAZY [[nodiscard]] const std::vector<std::string>& classes(std::size_t target = 0) const& {
    if (target >= fitted_.targets.size()) detail::fail("the encoder has no target ", target);
    return fitted_.targets[target].vocabulary;
  }

  /// (rows, width). The frame's columns are found by name, and it needs no targets.
  TENON_LAZY_ENTRY [[nodiscard]] xt::xarray<float> inputs(const DataFrame& frame) const;

  /// (rows), or (rows, targets) if there are several. Values are as they are, and categories are labels from
  /// 0.
  TENON_LAZY_ENTRY [[nodiscard]] xt::xarray<float> targets(const DataFrame& frame) const;

  /// Each row's inputs with its targets, for `fit` or for a pipeline.
  template <std::same_as<DataFrame> Frame>
  [[nodiscard]] auto dataset(const Frame& frame) const {
    return tenon::dataset(inputs(frame), targets(frame), frame.source);
  }

 private:
  TENON_LAZY explicit TableEncoder(detail::FittedColumns fitted) : fitted_{std::move(fitted)} {}

  TENON_LAZY_ENTRY TENON_COLD void fit(const DataFrame& train, const EncoderOptions& options);

  detail::FittedColumns fitted_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/table/encoder.ipp"
#endif
