#pragma once

#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail::svg {

/// The width of a character of the monospace font, which lets a layout be made without measuring text.
inline constexpr double letter = 7.3;

TENON_LAZY TENON_COLD std::string label(double x, double y, std::string_view style, std::string_view words) {
  std::string element = text("<text x='", x, "' y='", y, "' class='", style, "'>");
  for (const char c : words) {
    const bool markup = c == '<' || c == '>' || c == '&';
    element +=
        markup ? text("&#", int{c}, ';') : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return element + "</text>\n";
}

TENON_LAZY TENON_COLD std::string path(std::string_view style, std::string_view steps) {
  return text("<path class='", style, "' d='", steps, "'/>\n");
}

TENON_LAZY TENON_COLD std::string box(double width, double height, std::string_view style) {
  return text("<rect width='", width, "' height='", height, "' rx='6' class='", style, "'/>\n");
}

TENON_LAZY TENON_COLD std::string moved(double x, double y, std::string_view content) {
  return text("<g transform='translate(", x, ' ', y, ")'>\n", content, "</g>\n");
}

/// On white, so that it can be read on a dark page too.
TENON_LAZY TENON_COLD std::string document(double width, double height, std::string_view styles,
                                           std::string_view content) {
  return text("<svg xmlns='http://www.w3.org/2000/svg' width='", width, "' height='", height,
              "' viewBox='0 0 ", width, ' ', height,
              "'>\n<style>\n"
              "text { font: 12px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1f2937; text-anchor: "
              "middle }\n"
              "path { fill: none } .bold { font-weight: bold } .faint { fill: #566070 }\n"
              ".start { text-anchor: start } .end { text-anchor: end }\n",
              styles, "</style>\n<rect width='100%' height='100%' fill='white'/>\n", content, "</svg>\n");
}

}  // namespace tenon::detail::svg
