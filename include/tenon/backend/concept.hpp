#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tenon/backend/base.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/geometry.hpp"
#include "tenon/core/view.hpp"

// A backend is a small policy value, such as `Cpu{.threads = 4}`, that names two classes.
//
// `Device{policy}` finds the hardware, or throws. It allocates and copies: see DeviceBase.
//
// `Engine{device, workspace}` runs kernels, in order, and allocates nothing on the device. Kernels are small
// structs passed by value. Results depend only on the arguments and the policy, never on timing.
//   map(extent, kernel)                   kernel(at) for every element
//   for_each_index(n, kernel)             kernel(i)
//   for_each_row(extent, kernel)          kernel(row)
//   sum(extent, term, finish)             finish(double) with the sum of term(at)
//   sum_rows(extent, term, finish)        finish(Pack<double, N>) with the sums of the Pack term(row)
//   sum_columns(extent, term, finish)     finish(at, pack) with each column's sums of the Pack term(at)
//   tally(extent, bin, counts)            ++counts[bin(row)], unless the bin is negative
//   gemm(a, b, epilogue)                  the product of two Factors
//   conv_forward(G{}, x, w, scratch, epilogue)
//   conv_backward_input(G{}, dy, w, scratch, epilogue)
//   conv_backward_weights(G{}, x, dy, scratch, epilogue)
//   replay(job, calls)                    calls(), or a recording of an earlier job with the same key
//
// A policy that `prepares` can lay weights out once for many products, in `prepared_scalars(G{}, capacity)`.
//   prepare(G{}, capacity, w, to)         a kernel, for gemm or conv_forward
//   prepare(b, to)                        any Factor, for the right of a gemm whose left is plain
//
// An Engine may ask to see each batch before its job, with `expect_inputs(samples)`, to pick kernels by its
// range.
//
// Products and convolutions `note` their kernel, for the profile.
//
// `at` stands on one element, or on a SIMD vector of neighbours in a row: see ScalarLane. `row` stands on a
// whole row: see ScalarRow. A kernel for `map` may state `cols` as a constant, or offer its work as
// `first_half(at)` and `second_half(at)`. Terms may also store, and those of `sum_columns` hold up to
// `widest_sum` values. An epilogue is called once as `epilogue(at, value)` for each element of a result. A
// backend that `stages_results` may first write the raw result to `epilogue.out`. `scratch` holds the
// policy's `conv_scratch(G{}, capacity, training)` scalars.
//
// `Inbox{engine, slots, slot_bytes}` carries batches to `inbox_slots` places in the arena: fill what `open()`
// returns, then `send(bytes)`, which tells which slot the next job will find them in.

namespace tenon {

/// Weights that may be `prepared`: laid out by the engine in a form of its own, which only it can read.
template <class T>
struct KernelView : View<const T> {
  bool prepared = false;

  // NOLINTNEXTLINE(google-explicit-constructor): any matrix can be a kernel.
  constexpr KernelView(std::convertible_to<View<const T>> auto matrix, bool is_prepared = false)
      : View<const T>{matrix}, prepared{is_prepared} {}
};

/// One side of a matrix product.
template <class T>
struct Factor {
  View<const T> matrix;
  bool transposed = false;
  bool prepared = false;

  [[nodiscard]] constexpr Index rows() const { return transposed ? matrix.cols : matrix.rows; }
  [[nodiscard]] constexpr Index cols() const { return transposed ? matrix.rows : matrix.cols; }
};

template <class T>
constexpr Factor<std::remove_const_t<T>> plain(View<T> matrix) {
  return {matrix, false};
}
template <class T>
constexpr Factor<T> plain(KernelView<T> kernel) {
  return {kernel, false, kernel.prepared};
}
template <class T>
constexpr Factor<std::remove_const_t<T>> transposed(View<T> matrix) {
  return {matrix, true};
}
/// A prepared kernel can be read in only one direction.
template <class T>
void transposed(KernelView<T> kernel) = delete;

/// A sequence of kernel calls. Jobs with equal keys make the same calls with the same arguments.
struct Job {
  std::uint64_t key = 0;
  /// The training step that it belongs to, from 1, or 0. For error messages.
  std::int64_t step = 0;
};

namespace detail {

/// `samples` has a row for each. Tokens have no range to speak of.
template <class T>
void show_inputs([[maybe_unused]] auto& engine, [[maybe_unused]] View<const T> samples,
                 [[maybe_unused]] bool tokens) {
  if constexpr (requires { engine.expect_inputs(samples); }) {
    if (!tokens) engine.expect_inputs(samples);
  }
}

}  // namespace detail

template <class B>
concept Preparing = requires { requires B::prepares; };

template <class B>
concept Backend = requires {
  requires std::same_as<typename B::Scalar, float> || std::same_as<typename B::Scalar, double>;
  requires std::constructible_from<typename B::Device, const B&>;
  requires std::derived_from<typename B::Device, detail::DeviceBase>;
  requires std::constructible_from<typename B::Engine, typename B::Device&, std::byte*>;
  requires std::derived_from<typename B::Engine, detail::EngineBase>;
  requires std::constructible_from<typename B::Inbox, typename B::Engine&, std::byte*, std::size_t>;
  { B::workspace_bytes(1) } -> std::same_as<std::size_t>;
  { B::inbox_slots } -> std::convertible_to<int>;
  /// Kernels may still be running when a call returns, so looking at their results costs a wait.
  { B::asynchronous } -> std::convertible_to<bool>;
  { B::stages_results } -> std::convertible_to<bool>;
  /// Neighbouring layers are fused.
  { B::fuses } -> std::convertible_to<bool>;
  /// Updating each layer as its gradient appears is faster than one pass over all the weights.
  { B::prefers_eager_updates } -> std::convertible_to<bool>;
};

}  // namespace tenon
