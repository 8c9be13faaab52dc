#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>

#include "tenon/core/extents.hpp"
#include "tenon/core/scalars.hpp"
#include "tenon/core/shape.hpp"

// Whatever users bring: a number, or a range of numbers with an optional `shape()`.

namespace tenon::detail {

template <class A>
concept Arithmetic = std::is_arithmetic_v<A>;

template <class A>
concept HostArray = Arithmetic<A> || requires(const A& array) {
  requires Arithmetic<std::remove_cvref_t<decltype(*std::begin(array))>>;
};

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

/// A HostArray without its type. It borrows the values.
class ArrayReader {
 public:
  /// Converts the values from `first` on until `out` is full, and tells whether all are finite.
  [[nodiscard]] virtual bool read(Index first, Scalars out) const = 0;

  Index size = 1;
  std::optional<Extents> shape;
  /// Several threads may then read it at once.
  bool contiguous = false;

 protected:
  ~ArrayReader() = default;
};

template <class Iterator, class T>
bool convert_values(Iterator& source, Index count, T* out) {
  // No early exit, so that the loop is vectorised.
  int faults = 0;
  Iterator next = source;
  for (Index i = 0; i < count; ++i, ++next) {
    const auto value = static_cast<T>(*next);
    out[i] = value;
    if constexpr (std::is_floating_point_v<std::remove_cvref_t<decltype(*next)>>) {
      faults |= int{!math::is_finite(value)};
    }
  }
  source = next;
  return faults == 0;
}

template <class Iterator>
class ReaderOf final : public ArrayReader {
 public:
  template <class A>
  ReaderOf(Iterator first, const A& array) : first_{first}, next_{first} {
    contiguous = std::is_pointer_v<Iterator>;
    if constexpr (!Arithmetic<A>) size = static_cast<Index>(std::size(array));
    if constexpr (requires { array.shape(); }) shape.emplace(array.shape());
  }

  [[nodiscard, gnu::noinline]] bool read(Index first, Scalars out) const override {
    if constexpr (std::is_pointer_v<Iterator>) {
      Iterator from = first_ + first;
      return convert(from, out);
    } else {
      if (first < reached_) next_ = first_, reached_ = 0;
      for (; reached_ < first; ++reached_) ++next_;
      reached_ += out.size();
      return convert(next_, out);
    }
  }

 private:
  static bool convert(Iterator& from, Scalars out) {
    return out.are_floats() ? detail::convert_values(from, out.size(), out.as<float>())
                            : detail::convert_values(from, out.size(), out.as<double>());
  }

  Iterator first_;
  /// Where the last read ended, since the next one nearly always starts there.
  mutable Iterator next_;
  mutable Index reached_ = 0;
};

/// A pointer wherever one will do, so that all such arrays share their code.
template <HostArray A>
auto first_value(const A& array) {
  if constexpr (Arithmetic<A>) {
    return &array;
  } else if constexpr (std::contiguous_iterator<decltype(std::begin(array))>) {
    return static_cast<const std::iter_value_t<decltype(std::begin(array))>*>(
        std::to_address(std::begin(array)));
  } else {
    return std::begin(array);
  }
}

template <HostArray A>
auto reader_of(const A& array) {
  return ReaderOf<decltype(detail::first_value(array))>{detail::first_value(array), array};
}

}  // namespace tenon::detail
