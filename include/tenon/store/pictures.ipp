#pragma once

#include "tenon/store/pictures.hpp"

#include <filesystem>
#include <string_view>

#include "tenon/data/io/atomic_file.hpp"

namespace tenon {

TENON_COLD TENON_COMPILED void detail::save_svg(std::string_view picture, const std::filesystem::path& path) {
  if (path.extension() != ".svg" && path.extension() != ".SVG")
    fail(path.string(), ": the picture is an SVG, so its name must end in .svg");
  write_atomically(path, picture);
}

TENON_LAZY_ENTRY void save_curves(const History& history, const std::filesystem::path& path) {
  detail::save_svg(curves(history), path);
}

}  // namespace tenon
