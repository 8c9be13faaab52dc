#pragma once

#include "tenon/report/diagram.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/text_table.hpp"
#include "tenon/report/svg.hpp"

namespace tenon::detail {

/// Networks nest, so a diagram needs no graph layout: figures are stacked, or set side by side.
TENON_LAZY class Diagram {
 public:
  explicit Diagram(const Inventory& inventory) : inventory_{inventory} {}

  [[nodiscard]] TENON_COLD std::string draw() const {
    const Figure whole = figure_of(inventory_.outline, false);
    return svg::document(
        whole.width + 2 * gap, whole.height + 2 * gap,
        "rect.plain { fill: #f3f4f6; stroke: #9ca3af } rect.weighted { fill: #dbeafe; stroke: #3b82f6 }\n"
        "rect.input { fill: #dcfce7; stroke: #22a355 } rect.merge { fill: #fef3c7; stroke: #d99a0b }\n"
        "rect.frame { fill: none; stroke: #9ca3af; stroke-dasharray: 4 3 }\n"
        "path.wire { stroke: #6b7280; stroke-width: 1.2 } path.head { fill: #6b7280 }\n",
        svg::moved(gap, gap, whole.content));
  }

 private:
  static constexpr double gap = 18;

  /// Data enters at the middle of its top, and leaves at the middle of its bottom.
  struct Figure {
    double width = 0;
    double height = 0;
    std::string content{};
  };

  /// `fed` if a wire comes into it.
  [[nodiscard]] TENON_COLD Figure figure_of(const Outline& part, bool fed = true) const {
    if (part.children.empty()) return part.kind == "skip" ? Figure{} : layer(part, fed);
    std::vector<Figure> figures;
    for (const Outline& child : part.children) {
      figures.push_back(figure_of(child, fed || !figures.empty()));
      if (part.kind == "repeat") return framed(figures.front(), text(part.children.size(), " times"));
    }
    if (!part.merges())
      return part.kind == "sequential" ? stacked(figures) : framed(stacked(figures), part.kind);
    return stacked({figures.size() == 1 ? bypassed(figures.front()) : abreast(figures),
                    node(part.name, shape_text(part.output), "merge", true)});
  }

  [[nodiscard]] TENON_COLD Figure layer(const Outline& part, bool fed) const {
    const Index weights = inventory_.layers[part.first_layer].counts.parameters;
    if (weights == 0) return node(part.name, shape_text(part.output), fed ? "plain" : "input", fed);
    return node(part.name, text(shape_text(part.output), ", ", count_text(weights), " weights"), "weighted",
                fed);
  }

  TENON_COLD static Figure node(const std::string& title, const std::string& details, std::string_view style,
                                bool fed) {
    const auto letters = static_cast<double>(std::max({title.size(), details.size(), std::size_t{16}}));
    const double middle = std::ceil(svg::letter * letters / 2) + 10;
    return {2 * middle, 40,
            text(svg::box(2 * middle, 40, style), svg::label(middle, 17, "bold", title),
                 svg::label(middle, 32, "faint", details),
                 fed ? svg::path("head", text('M', middle, " 0l-4 -7h8z")) : "")};
  }

  TENON_COLD static std::string wire(double x, double top, double bottom) {
    return svg::path("wire", text('M', x, ' ', top, 'V', bottom));
  }

  TENON_COLD static Figure stacked(const std::vector<Figure>& figures) {
    Figure all;
    for (const Figure& figure : figures) all.width = std::max(all.width, figure.width);
    for (const Figure& figure : figures) {
      if (&figure != figures.data()) {
        all.content += wire(all.width / 2, all.height, all.height + gap);
        all.height += gap;
      }
      all.content += svg::moved((all.width - figure.width) / 2, all.height, figure.content);
      all.height += figure.height;
    }
    return all;
  }

  TENON_COLD static Figure abreast(const std::vector<Figure>& figures) {
    Figure all{.width = -gap};
    for (const Figure& figure : figures) all.height = std::max(all.height, figure.height + gap + gap / 2);
    for (const Figure& figure : figures) {
      const double middle = all.width + gap + figure.width / 2;
      all.content += text(wire(middle, 0, gap), svg::moved(all.width + gap, gap, figure.content),
                          wire(middle, gap + figure.height, all.height));
      all.width += gap + figure.width;
    }
    const double left = figures.front().width / 2;
    const double right = all.width - figures.back().width / 2;
    all.content += svg::path("wire", text('M', left, " 0H", right, 'M', left, ' ', all.height, 'H', right));
    return all;
  }

  /// A residual whose shortcut is a bare wire. The body stays in line with its neighbours.
  TENON_COLD static Figure bypassed(const Figure& body) {
    const Figure both = abreast({body, {}});
    return {both.width + gap, both.height, svg::moved(gap, 0, both.content)};
  }

  TENON_COLD static Figure framed(const Figure& inner, std::string_view caption) {
    // The caption stands in the corner, clear of the wire.
    const double half =
        std::max(inner.width / 2, std::ceil(svg::letter * static_cast<double>(caption.size()))) + gap;
    const double top = gap + gap / 2;
    const double height = top + inner.height + gap;
    return {2 * half, height,
            text(svg::box(2 * half, height, "frame"), svg::label(8, 16, "bold faint start", caption),
                 wire(half, 0, top), svg::moved(half - inner.width / 2, top, inner.content),
                 wire(half, height - gap, height))};
  }

  const Inventory& inventory_;
};

TENON_LAZY_ENTRY TENON_COLD std::string draw_diagram(const Inventory& inventory) {
  return Diagram<>{inventory}.draw();
}

}  // namespace tenon::detail
