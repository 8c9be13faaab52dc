#pragma once

#include "tenon/report/curves.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/report/svg.hpp"

namespace tenon {
namespace detail {

/// A range that starts and ends on a round number, with about five more between.
struct Scale {
  TENON_COLD Scale(double least, double most, double smallest_step) {
    const double span = std::max({most / 5 - least / 5, std::abs(most) * 1e-4, smallest_step});
    const double unit = std::pow(10, std::floor(std::log10(span)));
    step = unit * (span > 5 * unit ? 10 : span > 2 * unit ? 5 : span > unit ? 2 : 1);
    first = std::floor(least / step);
    steps = std::max(1, static_cast<int>(std::ceil(most / step) - first));
  }

  [[nodiscard]] double tick(int i) const { return (first + i) * step; }
  /// From 0 to 1.
  [[nodiscard]] double place(double value) const { return (value / step - first) / steps; }

  double step;
  double first;
  int steps;
};

/// One value's course in training and in validation.
TENON_LAZY class Panel {
 public:
  static constexpr double outer_width = 400;
  static constexpr double outer_height = 290;

  TENON_COLD Panel(const History& history, const std::string& name) : name_{name}, courses_{history[name]} {
    for (const auto& [other, value] : history.epochs.front().values) {
      if (other == "val_" + name) courses_.push_back(history[other]);
    }
    for (const std::vector<double>& course : courses_) {
      for (const double value : course) {
        if (std::isfinite(value)) least_ = std::min(least_, value), most_ = std::max(most_, value);
      }
    }
    if (least_ > most_) least_ = most_ = 0;
    logarithmic_ = least_ > 0 && most_ > 100 * least_;
  }

  [[nodiscard]] TENON_COLD std::string draw() const {
    const Scale up{level(least_), level(most_), logarithmic_ || (least_ == 0 && most_ == 0) ? 1 : 1e-300};
    std::string content =
        svg::label(0, -14, "bold start", name_) + svg::label(width / 2, height + 36, "faint", "epoch");
    for (int i = 0; i <= up.steps; ++i) {
      const double y = height * (1 - up.place(up.tick(i)));
      content +=
          svg::path("grid", text("M0 ", y, 'H', width)) +
          svg::label(-6, y + 4, "faint end", text(logarithmic_ ? std::pow(10, up.tick(i)) : up.tick(i)));
    }
    const auto epochs = static_cast<double>(courses_.front().size());
    const Scale across{0, epochs / 2, 1};
    for (int i = 1; across.tick(i) <= epochs; i += epochs > 999 ? 2 : 1) {
      content +=
          svg::label(x_of(across.tick(i)), height + 18, "faint", text(static_cast<long>(across.tick(i))));
    }
    content += curve(courses_.front(), up, "training", width - 110);
    if (courses_.size() > 1) content += curve(courses_.back(), up, "validation", width);
    return svg::moved(68, 36, content);
  }

 private:
  static constexpr double width = 316;
  static constexpr double height = 206;

  [[nodiscard]] double level(double value) const { return logarithmic_ ? std::log10(value) : value; }
  [[nodiscard]] double x_of(double epoch) const {
    return width * (epoch - 0.5) / static_cast<double>(courses_.front().size());
  }

  /// A value that is not finite leaves a gap.
  [[nodiscard]] TENON_COLD std::string curve(const std::vector<double>& course, const Scale& up,
                                             std::string_view style, double legend_end) const {
    std::string line;
    std::string dots;
    for (std::size_t i = 0; i < course.size(); ++i) {
      if (!std::isfinite(course[i])) continue;
      const std::string point =
          text(x_of(static_cast<double>(i + 1)), ' ', height * (1 - up.place(level(course[i]))));
      const bool joined = i > 0 && std::isfinite(course[i - 1]);
      line += text(joined ? 'L' : 'M', point);
      if (!joined || course.size() <= 40) dots += text('M', point, "h.01");
    }
    const std::string legend =
        courses_.size() > 1 ? svg::label(legend_end, -14, text(style, " end"), style) : "";
    return text(svg::path(style, line), svg::path(text(style, " dots"), dots), legend);
  }

  std::string name_;
  std::vector<std::vector<double>> courses_;
  double least_ = HUGE_VAL;
  double most_ = -HUGE_VAL;
  bool logarithmic_ = false;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::string curves(const History& history) {
  using Panel = detail::Panel<>;
  std::string content =
      history.epochs.empty() ? detail::svg::label(20, 30, "faint start", "No epoch has ended.") : "";
  int count = 0;
  for (const auto& [name, value] : (history.epochs.empty() ? Logs{} : history.epochs.front()).values) {
    if (name.starts_with("val_")) continue;
    const int row = count / 2;
    content += detail::svg::moved(count++ % 2 * Panel::outer_width, row * Panel::outer_height,
                                  Panel{history, name}.draw());
  }
  const int rows = std::max(1, (count + 1) / 2);
  return detail::svg::document(
      std::clamp(count, 1, 2) * Panel::outer_width, rows * Panel::outer_height,
      "path { stroke-width: 2; stroke-linecap: round; stroke-linejoin: round }\n"
      "path.dots { stroke-width: 6 } path.grid { stroke: #e5e7eb; stroke-width: 1 }\n"
      "path.training { stroke: #2563eb } path.validation { stroke: #d9600b }\n"
      "text.training { fill: #2563eb } text.validation { fill: #d9600b }\n",
      content);
}

}  // namespace tenon
