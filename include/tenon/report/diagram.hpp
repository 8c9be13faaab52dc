#pragma once

#include <string>

#include "tenon/model/inventory.hpp"

namespace tenon {
namespace detail {

TENON_LAZY_ENTRY std::string draw_diagram(const Inventory& inventory);

}  // namespace detail

/// A model's layers, shapes and branches, as SVG. A repeated block is drawn once.
template <class Model>
[[nodiscard]] std::string diagram(const Model& model) {
  return detail::draw_diagram(model.store()->inventory);
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/report/diagram.ipp"
#endif
