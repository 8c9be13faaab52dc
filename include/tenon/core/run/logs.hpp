#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/run/confusion_matrix.hpp"

namespace tenon {

/// The mean loss and metrics over some samples, by name: `logs["accuracy"]`.
struct Logs {
  std::vector<std::pair<std::string, double>> values;
  /// Empty unless a metric needs it, as MeanIoU does.
  ConfusionMatrix confusion{};

  [[nodiscard]] double operator[](std::string_view name) const;
};

std::ostream& operator<<(std::ostream& out, const Logs& logs);

/// What `fit` logged in each epoch. Validation values have names that start with "val_". One that is
/// given to `fit` as a callback is filled as the run goes, and so outlives an exception.
struct History {
  std::vector<Logs> epochs;

  /// One value's course over the epochs.
  [[nodiscard]] std::vector<double> operator[](std::string_view name) const;

  void on_train_begin(const auto& run) { *this = run.history(); }
  void on_epoch_end(const auto& run) { epochs.push_back(run.logs()); }
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/core/run/logs.ipp"
#endif
