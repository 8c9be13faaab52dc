#pragma once

#include "tenon/core/shape.hpp"

// Shape inference is total: a layer answers with a Shape or with one of the reasons below. A network asserts
// once on the final answer, so the compiler prints one error whose template arguments tell the story.

namespace tenon {

/// Reasons that a layer refuses its input. A user's layer may return any other type that is not a Shape.
namespace because {

template <class Window>
struct WindowIsLargerThanInput {};
template <int Rank>
struct InputNeedsRank {};
template <int Rank>
struct InputNeedsAtLeastRank {};
template <class Target>
struct SizeDiffersFrom {};
template <class Expected>
struct InputMustBe {};
template <class First, class Other>
struct BranchesGive {};
template <class Output>
struct BlockChangesShapeTo {};
struct NothingWouldBeLeft {};

}  // namespace because

template <int Position>
struct AtPosition {};
template <class S>
struct GivenInput {};

/// Where shape inference stopped. Positions count from 0 within the innermost Sequential.
template <class Position, class Layer, class Input, class Reason>
struct Misfit {};

template <class T>
inline constexpr bool is_misfit = false;
template <class... Story>
inline constexpr bool is_misfit<Misfit<Story...>> = true;

namespace detail {

template <class Inferred>
consteval bool check_shapes() {
  static_assert(
      is_shape<Inferred>,
      "A layer does not fit its input. The Misfit<...> in this message shows its position, the layer, "
      "the shape that it was given and the reason.");
  return true;
}

}  // namespace detail
}  // namespace tenon
