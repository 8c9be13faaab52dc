#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tenon/core/dataset.hpp"
#include "tenon/data/pipeline/arrays.hpp"
#include "tenon/data/pipeline/sample.hpp"

// What the adaptors can learn about an element of any type: its parts, its size and its origin.

namespace tenon::detail {

template <class T, std::size_t Size>
concept TupleOf = std::tuple_size<T>::value == Size;

template <class T>
concept StructOfTwo = std::is_aggregate_v<T> && requires { T{{}, {}}; } && !requires { T{{}, {}, {}}; };

template <class T>
concept StructOfThree =
    std::is_aggregate_v<T> && requires { T{{}, {}, {}}; } && !requires { T{{}, {}, {}, {}}; };

template <class T>
concept Pair = !std::ranges::range<T> && (TupleOf<T, 2> || StructOfTwo<T>);

template <class T>
concept Triple = !std::ranges::range<T> && WeightedElement<T> && (TupleOf<T, 3> || StructOfThree<T>);

/// References to the members of a Pair or a Triple.
template <class T>
auto parts_of(T& element) {
  if constexpr (Pair<std::remove_const_t<T>>) {
    auto& [input, target] = element;
    return std::tie(input, target);
  } else {
    auto& [input, target, weight] = element;
    return std::tie(input, target, weight);
  }
}

template <std::size_t I, class T>
using PartOf = std::remove_cvref_t<std::tuple_element_t<I, decltype(detail::parts_of(std::declval<T&>()))>>;

/// An element that a trainer can take.
template <class T>
concept Labelled =
    (Pair<T> || (Triple<T> && Numeric<PartOf<2, T>>)) && Numeric<PartOf<0, T>> && Numeric<PartOf<1, T>>;

template <class T>
concept Weighted = Labelled<T> && !Pair<T>;

/// The bytes that `value` holds outside itself. Budgets count these, and a shuffle's order depends on them,
/// so they follow from sizes and never from capacities.
template <class T>
std::size_t heap_bytes(const T& value) {
  if constexpr (requires { value.heap_bytes(); }) {
    return value.heap_bytes();
  } else if constexpr (requires { value.native(); }) {
    return heap_bytes(value.native());  // A path is a range of paths, without end.
  } else if constexpr (Pair<T> || Triple<T>) {
    return std::apply([](const auto&... part) { return (heap_bytes(part) + ...); }, detail::parts_of(value));
  } else if constexpr (std::ranges::forward_range<const T>) {
    using Value = std::ranges::range_value_t<const T>;
    std::size_t bytes = static_cast<std::size_t>(std::ranges::distance(value)) * sizeof(Value);
    if constexpr (!std::is_scalar_v<Value>) {
      for (const auto& part : value) bytes += heap_bytes(part);
    }
    return bytes;
  } else {
    return 0;
  }
}

template <class T>
std::size_t footprint(const T& value) {
  return sizeof(T) + heap_bytes(value);
}

template <class T>
concept CarriesOrigin = std::same_as<decltype(T::from), Origin>;

/// Updates `origin` if `element` knows better.
template <class T>
void trace(const T& element, Origin& origin) {
  if constexpr (CarriesOrigin<T>) {
    if (element.from.known()) origin = element.from;
  } else if constexpr (Traceable<T>) {
    origin = Origin{.source = source_name(element.origin(0))};
  }
}

/// Gives an element its origin as it leaves a pipeline. For that, a plain tuple becomes a `Sample`.
template <class T>
auto with_origin(T element, Origin&& origin) {
  if constexpr (CarriesOrigin<T>) {
    element.from = std::move(origin);
    return element;
  } else if constexpr (Labelled<T> && (TupleOf<T, 2> || TupleOf<T, 3>) && !Traceable<T>) {
    // A tuple of references does not own what it refers to, so that is copied.
    const auto own = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return detail::sample_of(
          static_cast<std::tuple_element_t<I, T>&&>(std::get<I>(detail::parts_of(element)))...);
    };
    return detail::with_origin(own(std::make_index_sequence<std::tuple_size_v<T>>{}), std::move(origin));
  } else {
    return element;
  }
}

}  // namespace tenon::detail
