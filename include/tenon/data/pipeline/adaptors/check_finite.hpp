#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <limits>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/adaptors/map.hpp"

namespace tenon {
namespace detail {

template <Numeric T>
void check_values(const T& numeric, const char* name, const Origin& origin) {
  using Real = NumberOf<T>;
  if constexpr (std::floating_point<Real>) {
    const auto bad = [](Real value) { return !(std::abs(value) <= std::numeric_limits<Real>::max()); };
    unsigned any = 0;  // A loop with no exit vectorises.
    for (const Real value : values_of(numeric)) any |= bad(value) ? 1U : 0U;
    if (any == 0) return;

    const Extents shape = shape_of(numeric);
    std::size_t flat = 0;
    auto value = std::begin(values_of(numeric));
    for (; !bad(*value); ++value) ++flat;
    const Extents index = shape.index_of(flat);
    fail(origin.text(origin.batched ? index[0] : 0), ": the ", name, " should be finite, but it has ",
         std::isnan(*value) ? "NaN" : "an infinity", " at index ", shape_text(index));
  }
}

struct CheckFinite {
  template <class Element>
  Element operator()(Element element, Random /*random*/, const Origin& origin) const {
    static_assert(Labelled<Element> || Numeric<Element>,
                  "check_finite takes numbers, or [input, target] pairs of them: decode the elements first.");
    if constexpr (Labelled<Element>) {
      const auto parts = detail::parts_of(element);
      check_values(std::get<0>(parts), "input", origin);
      check_values(std::get<1>(parts), "target", origin);
      if constexpr (Weighted<Element>) check_values(std::get<2>(parts), "weight", origin);
    } else {
      check_values(element, "element", origin);
    }
    return element;
  }
};

}  // namespace detail

/// Throws an `Error` that names the origin and the index of the first NaN or infinity.
TENON_LAZY auto check_finite() { return detail::mapping<detail::Work::light>(detail::CheckFinite{}); }

}  // namespace tenon
