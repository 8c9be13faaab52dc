#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/array_source.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED std::shared_ptr<const SampleArrays> side_by_side(
    std::initializer_list<AnyArray> arrays, std::string name) {
  const Extents& inputs = arrays.begin()->shape;
  SampleArrays all;
  for (std::size_t part = 0; const auto& [values, shape] : arrays) {
    if (shape[0] != inputs[0]) {
      fail(name, name.empty() ? "" : ": ", "inputs and ", part == 1 ? "targets" : "weights",
           " must have as many samples as each other, but their shapes are ", shape_text(inputs), " and ",
           shape_text(shape));
    }
    const Extents row = shape.row();
    all.parts[part++] = {{values, row}, row.count()};
  }
  all.rows = inputs[0];
  all.name = source_name(std::move(name));
  return boxed<const SampleArrays>(std::move(all));
}

}  // namespace tenon::detail
