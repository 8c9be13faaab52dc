#pragma once

#include <filesystem>
#include <memory>

#include "tenon/train/callback.hpp"

namespace tenon {

/// Writes a row for each epoch. A resumed run's file is the same as an unbroken run's.
struct CSVLogger {
  std::filesystem::path path;
  /// Keeps the rows of earlier runs, whose columns must be the same. Otherwise the file is replaced.
  bool append = false;

  // For `fit`.
  static constexpr bool writes_output = true;
  TENON_LAZY_ENTRY [[nodiscard]] std::unique_ptr<detail::Hooks> hooks(TrainingRun& run) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/callbacks/csv_logger.ipp"
#endif
