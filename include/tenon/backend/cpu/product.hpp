#pragma once

#include <type_traits>

#include "tenon/backend/cpu/microkernel.hpp"
#include "tenon/backend/kernels.hpp"
#include "tenon/core/function_ref.hpp"

// One matrix product serves dense layers and convolutions. Its operands and its epilogue are functions of
// whole blocks, so it is compiled once for a program.

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

/// Gives a block of results, whose rows are padded to whole vectors, to an epilogue.
using Deliver = FunctionRef<void(Range, Range, View<const float>)>;

template <class Epilogue>
TENON_KERNEL void apply_to_block(const Epilogue& epilogue, Range rows, Range cols, View<const float> block) {
  // A local copy stays in registers: no store can alias it.
  const Epilogue local = epilogue;
  sweep(rows, cols, [&](auto at) TENON_INLINE {
    local(at, Vec::load(&block(at.row - rows.begin, at.col - cols.begin)));
  });
}

/// What a Deliver calls. There is one for each kind of epilogue, whatever the layer's shape.
template <class Epilogue>
struct Delivery {
  const Epilogue& epilogue;

  [[gnu::noinline]] void operator()(Range rows, Range cols, View<const float> block) const {
    apply_to_block(epilogue, rows, cols, block);
  }
};

template <class Epilogue>
Delivery<Epilogue> delivery_to(const Epilogue& epilogue) {
  return {epilogue};
}

/// Where results can go without passing through an epilogue, if anywhere.
template <class Epilogue>
View<float> direct_output([[maybe_unused]] const Epilogue& epilogue) {
  if constexpr (std::is_same_v<Epilogue, Store<float>>) {
    if (epilogue.out.cols % lanes == 0) return epilogue.out;
  }
  return {};
}

struct Product {
  Index rows = 0;
  Index cols = 0;
  Index depth = 0;

  /// If `gather_a` is set, it makes blocks of a's matrix, given their rows and columns.
  Factor<float> a{};
  FunctionRef<void(Range, Range, View<float>)> gather_a{};
  /// If `pack_b` is set, it makes blocks of b, given their rows and columns.
  Factor<float> b{};
  FunctionRef<void(Range, Range, Panels)> pack_b{};

  /// Results go straight to `direct` if it is set, which needs rows of whole vectors.
  Deliver deliver{};
  View<float> direct{};
};

template <class T>
View<T> part_of(View<T> matrix, Range rows, Range cols) {
  return matrix.slice(rows.begin, rows.size()).columns(cols.begin, cols.size());
}

/// A whole matrix as panels of full depth. They are nearly equal, and even in number, to share out fairly.
struct PreparedPanels {
  Index depth;
  Index cols;
  Index count = cols <= panel_cols ? 1 : round_up(ceil_div(cols, panel_cols), 2);

  [[nodiscard]] constexpr Index floats() const { return depth * round_up(cols, lanes); }
  [[nodiscard]] constexpr Range columns(Index panel) const {
    return Range{0, cols}.share(panel, count, lanes);
  }

  template <class T>
  [[nodiscard]] View<T> at(T* data, Range columns) const {
    return {data + columns.begin * depth, depth, round_up(columns.size(), lanes)};
  }
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
