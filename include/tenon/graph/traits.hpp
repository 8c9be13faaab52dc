#pragma once

#include "tenon/core/config.hpp"
#include "tenon/core/members.hpp"

namespace tenon {

/// What the library may assume of a layer, whatever its input. A layer states those that hold:
///
///     static constexpr LayerTraits traits{.pixelwise = true, .random = true};
struct LayerTraits {
  /// It treats each pixel, and so each time step, alone. A StepPredictor can then run it.
  bool pixelwise = false;
  /// It calls `pass.random()`.
  bool random = false;
  /// In training it uses statistics of the batch, so the batch cannot be split.
  bool mixes_samples = false;
  /// Its input is token numbers, which lie below this.
  Index vocabulary = 0;
  /// It is recurrent, and keeps this many scalars for each sample from one time step to the next.
  Index carried = 0;
  /// It is recurrent, and gives only its last state.
  bool ends_sequence = false;

  // For the rules of fusion.

  /// It is a product or a convolution, with an optional bias.
  bool affine = false;
  /// `forward` takes a function as a further argument, and applies it as it writes.
  bool takes_activation = false;
  /// So does `backward`, which works out the function's slope without the output.
  bool recomputes_activation = false;
  /// It is an activation that never decreases.
  bool monotonic = false;
  /// Each output is the largest of some inputs.
  bool takes_maxima = false;

  // For a composite, which has `children`.

  /// It is a Sequential.
  bool sequential = false;
  /// It only passes tensors among its children, and adds or joins them.
  bool only_routes = false;
  /// Each child reads the same input.
  bool parallel = false;
  /// Its children do not learn.
  bool freezes = false;
  /// Its children see each step of the first axis as a sample.
  bool folds_time = false;
};

namespace detail {

/// Each of the first three may also be a constant of the layer itself.
template <class L>
consteval LayerTraits gather_traits() {
  auto traits = declared_traits<LayerTraits, L>();
  traits.pixelwise |= requires { requires L::pixelwise; };
  traits.random |= requires { requires L::random; };
  traits.mixes_samples |= requires { requires L::mixes_samples; };
  return traits;
}

}  // namespace detail

template <class L>
inline constexpr LayerTraits traits_of = detail::gather_traits<L>();

}  // namespace tenon
