#pragma once

#include "tenon/graph/weight_entry.hpp"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/error.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED WeightEntry::WeightEntry(std::string owner, const Parameter& parameter,
                                                   Index first_scalar)
    : layer{std::move(owner)}, declared{parameter}, offset{first_scalar} {
  std::size_t rank = 0;
  while (rank < parameter.extents.size() && parameter.extents[rank] > 0) ++rank;
  shape = std::vector<std::size_t>(parameter.extents.begin(), parameter.extents.begin() + rank);
  const Index row_axes = std::ssize(shape) - parameter.column_axes;
  for (Index axis = 0; axis < std::ssize(shape); ++axis)
    (axis < row_axes ? matrix.rows : matrix.cols) *= static_cast<Index>(shape[axis]);
  stride = row_axes > 0 ? matrix.cols : 0;
  if (!(parameter.penalty.l1 >= 0 && parameter.penalty.l2 >= 0))
    fail(name(), ": a penalty must not be negative");
}

TENON_COLD TENON_COMPILED std::string WeightEntry::name() const { return text(layer, '/', declared.name); }

TENON_COLD TENON_COMPILED void fail_prepared(const WeightEntry& entry) {
  fail(entry.name(), " is read with `pass.weight`, but a Predictor keeps it in the form that its layer's ",
       "`prepare` asked for. A layer derived from that one has plain weights.");
}

}  // namespace tenon::detail
