#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <type_traits>

#include "tenon/core/error.hpp"
#include "tenon/core/shape.hpp"

// Reading the shapes of whatever users bring: a number, or a range of numbers with an optional `shape()`.

namespace tenon::detail {

template <class A>
concept Arithmetic = std::is_arithmetic_v<A>;

template <class A>
concept HostArray = Arithmetic<A> || requires(const A& array) {
  requires Arithmetic<std::remove_cvref_t<decltype(*std::begin(array))>>;
};

template <HostArray A>
auto first_value(const A& array) {
  if constexpr (Arithmetic<A>) {
    return &array;
  } else {
    return std::begin(array);
  }
}

template <HostArray A>
Index value_count(const A& array) {
  if constexpr (Arithmetic<A>) {
    return 1;
  } else {
    return static_cast<Index>(std::size(array));
  }
}

template <class A>
concept HasShape = requires(const A& array) { array.shape(); };

template <HostArray A>
std::string found_text(const A& array) {
  if constexpr (HasShape<A>) {
    return "shape " + shape_text(array.shape());
  } else {
    return text(value_count(array), value_count(array) == 1 ? " value" : " values");
  }
}

/// The Shape of an array whose type fixes it, such as std::array or xtensor_fixed. Otherwise void.
template <class A>
struct FixedShape : std::conditional<Arithmetic<A>, Shape<>, void> {};
template <class T, std::size_t N>
struct FixedShape<std::array<T, N>> : std::type_identity<Shape<N>> {};
template <class Extents>
struct FixedExtents : std::type_identity<void> {};
template <template <std::size_t...> class List, std::size_t... N>
struct FixedExtents<List<N...>> : std::type_identity<Shape<N...>> {};
template <class A>
  requires requires { typename A::shape_type; }
struct FixedShape<A> : FixedExtents<typename A::shape_type> {};

struct SampleCount {
  Index samples = 0;
  /// There is a leading axis, even if its length is 1.
  bool batch = false;
};

/// Whether `array` is one sample of shape S or a batch of them. A last extent of 1 may be left out, as it is
/// in grey images. `where()` names the data, and is called only to report an error.
template <class S, HostArray A>
SampleCount count_samples(const A& array, const auto& where) {
  if constexpr (HasShape<A>) {
    const auto& found = array.shape();
    const auto rank = static_cast<int>(std::size(found));
    for (int wanted = S::rank; wanted >= S::rank - int{S::channels == 1}; --wanted) {
      const int extra = rank - wanted;
      if ((extra == 0 || extra == 1) &&
          std::equal(std::next(std::begin(found), extra), std::end(found), S::extents.begin(),
                     [](auto left, int right) { return static_cast<Index>(left) == right; })) {
        return {value_count(array) / S::size, extra == 1};
      }
    }
  } else if (value_count(array) % S::size == 0) {
    return {value_count(array) / S::size, value_count(array) != S::size};
  }
  fail(where(), ": expected an input of shape ", shape_text(S::extents), ", or a batch of them, but found ",
       found_text(array));
}

/// Whether `array` holds `samples` of shape S. Extents of 1 do not matter.
template <class S, HostArray A>
bool holds(const A& array, Index samples) {
  if (value_count(array) != samples * S::size) return false;
  if constexpr (HasShape<A>) {
    const auto& shape = array.shape();
    auto found = std::begin(shape);
    const auto matches = [&](Index wanted) {
      if (wanted == 1) return true;
      while (found != std::end(shape) && *found == 1) ++found;
      return found != std::end(shape) && static_cast<Index>(*found++) == wanted;
    };
    return matches(samples) && std::all_of(S::extents.begin(), S::extents.end(), matches);
  } else {
    return true;
  }
}

/// "(3, 17, 0)": where the n-th value of a sample of shape S is.
template <class S>
std::string index_text(Index n) {
  std::array<Index, S::rank> index{};
  for (std::size_t axis = index.size(); axis-- > 0; n /= S::extents[axis]) index[axis] = n % S::extents[axis];
  return shape_text(index);
}

}  // namespace tenon::detail
