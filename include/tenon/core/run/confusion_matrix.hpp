#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tenon {

/// How often each true class was predicted as each class.
struct ConfusionMatrix {
  std::size_t classes = 0;
  /// Row-major, with a row for each true class.
  std::vector<std::uint64_t> counts = std::vector<std::uint64_t>(classes * classes);

  [[nodiscard]] std::uint64_t operator()(std::size_t truth, std::size_t predicted) const {
    return counts.at(truth * classes + predicted);
  }

  /// One class's intersection over union. NaN if it neither occurred nor was predicted.
  [[nodiscard]] double iou(std::size_t label) const {
    std::uint64_t either = 0;
    for (std::size_t other = 0; other < classes; ++other)
      either += (*this)(label, other) + (*this)(other, label);
    const std::uint64_t both = (*this)(label, label);
    return either > 0 ? static_cast<double>(both) / static_cast<double>(either - both) : NAN;
  }

  /// The mean over the classes that occurred or were predicted.
  [[nodiscard]] double mean_iou() const {
    double total = 0;
    int present = 0;
    for (std::size_t label = 0; label < classes; ++label) {
      if (const double value = iou(label); !std::isnan(value)) {
        total += value;
        ++present;
      }
    }
    return present > 0 ? total / present : 0;
  }
};

}  // namespace tenon
