#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {
namespace detail {

/// Writes `to` in order, and fetches each value from where the steps lead. `Extents` are those of `to`.
template <class T, int Run, int... Extents>
struct PermuteValues {
  static constexpr int rank = sizeof...(Extents);
  static constexpr Index cols = Shape<Extents...>::channels;
  View<const T> from;
  View<T> to;
  /// The distance in `from` between samples, and then between neighbours along each axis of `to`.
  Pack<Index, rank + 1> steps;

  [[nodiscard]] TENON_KERNEL const T* source(Index pixel) const {
    constexpr Pack<std::size_t, rank> extents{{Extents...}};
    auto rest = static_cast<std::size_t>(pixel);
    Index offset = 0;
    for (int axis = rank - 1; axis-- > 0; rest /= extents[axis])
      offset += static_cast<Index>(rest % extents[axis]) * steps[axis + 1];
    return from.data + static_cast<Index>(rest) * steps[0] + offset;
  }

  /// Copies `Run` values of one pixel.
  TENON_KERNEL void operator()(Index index) const {
    const Index pixel = index / (cols / Run);
    const Index first = index % (cols / Run);
    const Index step = steps[rank];
    const T* const values = source(pixel) + first * step;
    T* const out = &to(pixel, first);
    for (Index i = 0; i < Run; ++i) out[i] = values[i * step];
  }

  /// If the channels stay last, whole pixels move.
  template <class At>
  TENON_KERNEL void operator()(At at) const {
    at.store(to, at.load(View<const T>{source(at.row), 1, cols, 0}));
  }
};

}  // namespace detail

/// Reorders a sample's axes, which count from 1: `Permute<2, 1>` turns (a, b) into (b, a).
template <int... Axes>
struct Permute {
  static constexpr int rank = sizeof...(Axes);
  static_assert((0 | ... | (1 << Axes)) == (2 << rank) - 2, "Permute names each axis once, counting from 1.");
  static constexpr std::string_view name = "permute";

  template <class In>
  static constexpr auto output(In /*input*/) {
    if constexpr (In::rank != rank) {
      return because::InputNeedsRank<rank>{};
    } else {
      return Shape<In::extents[Axes - 1]...>{};
    }
  }
  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.input = false, .output = false}; }

  template <class T, class In, class Out>
  void forward(auto pass, Tensor<const T, In> x, Tensor<T, Out> y) const {
    copy(pass, x, y, {Axes...});
  }

  template <class T, class In>
  void backward(auto pass, auto /*x*/, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    std::array<int, rank> inverse{};
    for (int place = 0; const int axis : {Axes...}) inverse[axis - 1] = ++place;
    copy(pass, dy.as_const(), dx, inverse);
  }

 private:
  /// `axes` says which axis of `from` each axis of `to` is.
  template <class P, class T, class From, int... Extents>
  static void copy(const P& pass, Tensor<const T, From> from, Tensor<T, Shape<Extents...>> to,
                   const std::array<int, rank>& axes) {
    std::array<Index, rank + 1> own{};
    own[rank] = 1;
    for (int axis = rank; axis > 0; --axis)
      own[axis - 1] = axis == rank ? from.stride : own[axis] * From::extents[axis - 1];

    // A GPU wants neighbouring threads to write neighbouring values.
    constexpr int run = P::Backend::asynchronous ? 1 : Shape<Extents...>::channels;
    detail::PermuteValues<T, run, Extents...> kernel{from, to, {{own[0]}}};
    for (int axis = 0; axis < rank; ++axis) kernel.steps[axis + 1] = own[axes[axis]];
    if constexpr (Shape<Axes...>::channels == rank) {
      pass.engine.map(to.extent(), kernel);
    } else {
      pass.engine.for_each_index(to.rows * to.cols / run, kernel);
    }
  }
};

}  // namespace tenon
