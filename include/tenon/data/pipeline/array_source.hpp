#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/pipeline/arrays.hpp"
#include "tenon/data/pipeline/range.hpp"

namespace tenon {
namespace detail {

/// Row-major values of any type. The pointer keeps them alive if it owns them.
struct AnyArray {
  std::shared_ptr<const void> values;
  Extents shape;
};

/// The values of `array` if its strides are those of row-major order, or else null. This reads xtensor's
/// strides without including xtensor.
template <class Array>
const NumberOf<Array>* row_major_data([[maybe_unused]] const Array& array,
                                      [[maybe_unused]] const Extents& shape) {
  if constexpr (requires { array.data()[array.data_offset()] + array.strides()[0]; }) {
    std::size_t stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      if (shape[axis] > 1 && static_cast<std::size_t>(array.strides()[axis]) != stride) return nullptr;
    }
    return array.data() + array.data_offset();
  } else {
    return nullptr;
  }
}

/// Views an array in place where its layout allows, and otherwise copies it once.
template <class Array>
TENON_COLD AnyArray view_or_copy(const Array& array, const std::shared_ptr<const void>& owner) {
  const Extents shape = shape_of(array);
  if (shape.size() == 0) fail("a data set needs an array with an axis of samples, but its shape is ()");
  if constexpr (std::contiguous_iterator<decltype(std::begin(array))>) {
    return {{owner, std::to_address(std::begin(array))}, shape};
  } else {
    if (const void* const values = row_major_data(array, shape)) return {{owner, values}, shape};
    const auto copy = boxed<NdBuffer<NumberOf<Array>>>(array, shape);
    return {{copy, copy->data()}, shape};
  }
}

/// Borrows an lvalue, and takes ownership of an rvalue.
template <class Array>
AnyArray any_array(Array&& array) {
  if constexpr (std::is_lvalue_reference_v<Array>) {
    return detail::view_or_copy(array, nullptr);
  } else {
    const auto owner = share(std::forward<Array>(array));
    return detail::view_or_copy(*owner, owner);
  }
}

template <class Array>
using NumberIn = NumberOf<std::remove_cvref_t<Array>>;

template <class Array, class T = NumberIn<Array>>
NdSpan<T> span_of(Array&& array) {
  const auto [values, shape] = detail::any_array(std::forward<Array>(array));
  return {{values, static_cast<const T*>(values.get())}, shape};
}

/// Inputs, and perhaps targets and weights, with as many rows as each other.
struct SampleArrays {
  struct Part {
    AnyArray first_row;
    std::size_t row_size = 0;

    template <class T>
    [[nodiscard]] NdSpan<T> row(std::size_t index) const {
      const auto& [values, shape] = first_row;
      return {{values, static_cast<const T*>(values.get()) + (index * row_size)}, shape};
    }
  };

  std::array<Part, 3> parts;
  std::size_t rows = 0;
  std::shared_ptr<const std::string> name;
};

std::shared_ptr<const SampleArrays> side_by_side(std::initializer_list<AnyArray> arrays, std::string name);

/// The rows of one array, or of several side by side.
template <class... Ts>
struct ArraySource : SourceStage {
  std::shared_ptr<const SampleArrays> arrays;

  [[nodiscard]] std::size_t size() const { return arrays->rows; }
  [[nodiscard]] auto job(std::uint64_t /*epoch*/, std::size_t index) const {
    return Deferred<ArraySource, std::size_t>{this, index};
  }

  auto make(std::size_t index, Origin& origin) const {
    origin.source = arrays->name;
    origin.unit = "sample";
    origin.index = index;
    return rows(index, std::index_sequence_for<Ts...>{});
  }

  template <std::size_t... I>
  auto rows(std::size_t index, std::index_sequence<I...> /*parts*/) const {
    if constexpr (sizeof...(Ts) == 1) {
      return arrays->parts[0].template row<Ts...>(index);
    } else if constexpr (sizeof...(Ts) == 2) {
      return Sample<NdSpan<Ts>...>{arrays->parts[I].template row<Ts>(index)...};
    } else {
      return WeightedSample<NdSpan<Ts>...>{arrays->parts[I].template row<Ts>(index)...};
    }
  }
};

template <class... Arrays>
TENON_COLD ArraySource<NumberIn<Arrays>...> array_source(std::string name, Arrays&&... arrays) {
  return {{}, side_by_side({detail::any_array(std::forward<Arrays>(arrays))...}, std::move(name))};
}

}  // namespace detail

/// Pairs each row of `inputs` with that row of `targets`, as `NdSpan`s. The arrays are xtensor expressions or
/// plain ranges of numbers; lvalues are borrowed and rvalues owned. `name` appears in error messages.
template <detail::Numbers Inputs, detail::Numbers Targets>
auto dataset(Inputs&& inputs, Targets&& targets, std::string name = {}) {
  return Pipeline{
      detail::array_source(std::move(name), std::forward<Inputs>(inputs), std::forward<Targets>(targets))};
}

/// The same with a weight for each sample, or for each of its pixels.
template <detail::Numbers Inputs, detail::Numbers Targets, detail::Numbers Factors>
auto dataset(Inputs&& inputs, Targets&& targets, Factors&& weights, std::string name = {}) {
  return Pipeline{detail::array_source(std::move(name), std::forward<Inputs>(inputs),
                                       std::forward<Targets>(targets), std::forward<Factors>(weights))};
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/array_source.ipp"
#endif
