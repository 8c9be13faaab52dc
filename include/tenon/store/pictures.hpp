#pragma once

#include <filesystem>
#include <string_view>

#include "tenon/report/curves.hpp"
#include "tenon/report/diagram.hpp"

namespace tenon {
namespace detail {

void save_svg(std::string_view picture, const std::filesystem::path& path);

}  // namespace detail

/// Writes `diagram(model)` atomically.
template <class Model>
void save_diagram(const Model& model, const std::filesystem::path& path) {
  detail::save_svg(diagram(model), path);
}

/// Writes `curves(history)` atomically.
TENON_LAZY_ENTRY void save_curves(const History& history, const std::filesystem::path& path);

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/store/pictures.ipp"
#endif
