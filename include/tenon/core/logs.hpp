#pragma once

#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/confusion_matrix.hpp"
#include "tenon/core/error.hpp"

namespace tenon {

/// The mean loss and metrics over some samples, by name: `logs["accuracy"]`.
struct Logs {
  std::vector<std::pair<std::string, double>> values;
  /// Empty unless a metric needs it, as MeanIoU does.
  ConfusionMatrix confusion{};

  [[nodiscard]] TENON_COLD double operator[](std::string_view name) const {
    std::string known;
    for (const auto& [key, value] : values) {
      if (key == name) return value;
      known += (known.empty() ? "" : ", ") + key;
    }
    detail::fail("there is no \"", name, "\" among the logged values: ", known);
  }

  TENON_COLD friend std::ostream& operator<<(std::ostream& out, const Logs& logs) {
    const char* separator = "";
    for (const auto& [name, value] : logs.values) {
      const bool readable = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e6);
      out << detail::text(std::exchange(separator, "  "), name, ' ', readable ? std::fixed : std::scientific,
                          std::setprecision(readable ? 4 : 2), value);
    }
    return out;
  }
};

/// What `fit` logged in each epoch. Validation values have names that start with "val_". One that is
/// given to `fit` as a callback is filled as the run goes, and so outlives an exception.
struct History {
  std::vector<Logs> epochs;

  /// One value's course over the epochs.
  [[nodiscard]] std::vector<double> operator[](std::string_view name) const {
    std::vector<double> course;
    course.reserve(epochs.size());
    for (const Logs& logs : epochs) course.push_back(logs[name]);
    return course;
  }

  void on_train_begin(const auto& run) { epochs = run.history().epochs; }
  void on_epoch_end(const auto& run) { epochs.push_back(run.logs()); }
};

}  // namespace tenon
