#pragma once

#include <string_view>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {
namespace detail {

template <class T, int Times>
struct RepeatRows {
  View<const T> x;
  View<T> y;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    at.store(y, at.on_row(at.row / Times).load(x));
  }
};

template <class T, int Times>
struct AddRepeatedRows {
  View<const T> dy;
  View<T> dx;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    ValueOf<At> total(0);
    for (int i = 0; i < Times; ++i) total = total + at.on_row(at.row * Times + i).load(dy);
    at.store(dx, total);
  }
};

}  // namespace detail

/// (n) -> (Times, n)
template <int Times>
struct RepeatVector {
  static_assert(Times > 0, "A vector is repeated at least once.");
  static constexpr std::string_view name = "repeat_vector";

  template <class In>
  static constexpr auto output(In /*input*/) {
    return std::conditional_t<In::rank == 1, Shape<Times, In::channels>, because::InputNeedsRank<1>>{};
  }
  static constexpr Needs needs(auto /*mode*/, auto /*input*/) { return {.input = false, .output = false}; }

  template <class T, class In>
  void forward(auto pass, Tensor<const T, In> x, auto y) const {
    pass.engine.map(y.extent(), detail::RepeatRows<T, Times>{x, y});
  }

  template <class T, class In>
  void backward(auto pass, auto /*x*/, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    pass.engine.map(dx.extent(), detail::AddRepeatedRows<T, Times>{dy.view(), dx});
  }
};

}  // namespace tenon
