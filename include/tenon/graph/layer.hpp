#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>

#include "tenon/core/config.hpp"
#include "tenon/core/shape.hpp"
#include "tenon/graph/diagnostics.hpp"
#include "tenon/graph/parameter.hpp"
#include "tenon/graph/traits.hpp"

namespace tenon {

/// A layer is a literal, default-constructible value with
///
///     static constexpr std::string_view name;
///     static constexpr auto output(In);        // a Shape, or a reason for refusing `In`
///     void forward(pass, x, y) const;
///     void backward(pass, x, y, dy, dx) const; // may overwrite dy
///
/// and, where it needs them,
///
///     static constexpr LayerTraits traits{...};
///     constexpr auto parameters(In) const;     // a std::array of Parameter
///     static constexpr Needs needs(Mode, In);
///     void validate() const;                   // throws if a tunable is out of range
///     constexpr void prepare(self, In, keep) const;  // see predict/preparation.hpp
///     constexpr void children(In, visit) const;  // a composite calls visit(child, ChildIn{}) for each
template <class L>
concept Layer = std::default_initializable<L> && requires {
  { L::name } -> std::convertible_to<std::string_view>;
} && TENON_HAS_MEMBER(L, output, true) && TENON_HAS_MEMBER(L, forward, true);

/// What a layer asks of the memory plan. The defaults are always safe.
struct Needs {
  /// Backward reads x, or y.
  bool input = true;
  bool output = true;
  /// y may be the same memory as x, and dx the same as dy.
  bool in_place = false;
  /// y has the values of x, so the two can share memory even if something else still needs x.
  bool view = false;
  /// Scalars that live from forward to backward, and scalars that live for one call.
  Index saved = 0;
  Index scratch = 0;
  /// `replay(pass, In{}, y)` makes y again, cheaply, from what was saved. The next layer then need not keep
  /// it.
  bool replays = false;
};

/// The circumstances in which a layer runs. All are known at compile time.
template <class B, Index Capacity, bool Training, bool InputGradient = false, bool Sliced = false,
          bool Learns = Training>
struct Mode {
  using Backend = B;
  using Scalar = typename B::Scalar;
  /// The most samples that a call can bring.
  static constexpr Index capacity = Capacity;
  static constexpr bool training = Training;
  /// Training, and not frozen: backward must deliver the weights' gradients.
  static constexpr bool learns = Learns;
  /// Something earlier in the network learns, so backward must fill dx.
  static constexpr bool input_gradient = InputGradient;
  /// y and dy may have a pixel stride.
  static constexpr bool sliced = Sliced;

  template <Index Factor>
  using Times = Mode<B, Capacity * Factor, Training, InputGradient, Sliced, Learns>;
  template <bool Wanted>
  using WithInputGradient = Mode<B, Capacity, Training, Training && Wanted, Sliced, Learns>;
  using IntoSlice = Mode<B, Capacity, Training, InputGradient, true, Learns>;
  using AsFrozen = Mode<B, Capacity, Training, InputGradient, Sliced, false>;
};

template <class L, class In>
using OutputOf = decltype(L::output(In{}));

namespace detail {

struct AnyVisitor {
  constexpr void operator()(const auto& /*child*/, auto /*input*/) const {}
};

template <class L, class In>
concept Composite = requires(const L& layer) { layer.children(In{}, AnyVisitor{}); };

/// How many samples a layer's children see for each that it is given.
template <class L, class In>
inline constexpr Index samples_per_sample = traits_of<L>.folds_time ? In::extents[0] : 1;

template <class L, class In>
constexpr auto parameters_of(const L& layer, In input) {
  if constexpr (requires { layer.parameters(input); }) {
    return layer.parameters(input);
  } else {
    static_assert(!TENON_HAS_MEMBER(L, parameters, false), "Write `constexpr auto parameters(In) const`.");
    return std::array<Parameter, 0>{};
  }
}

template <class L, class M, class In>
consteval Needs declared_needs() {
  if constexpr (requires { L::needs(M{}, In{}); }) {
    return L::needs(M{}, In{});
  } else {
    static_assert(!TENON_HAS_MEMBER(L, needs, false), "Write `static constexpr Needs needs(Mode, In)`.");
    return {};
  }
}

template <class L, class M, class In>
inline constexpr Needs needs_of = declared_needs<L, M, In>();

/// What a layer and its children hold.
struct LayerCounts {
  /// Weight tensors, and layers that draw random numbers.
  int tensors = 0;
  int streams = 0;
  /// Weight tensors that training changes, by gradient or otherwise.
  int learners = 0;
  /// Individual weights, trainable or not.
  Index parameters = 0;
  /// Scalars of storage, with each tensor aligned.
  Index trainable = 0;
  Index fixed = 0;
  Index largest_trainable = 0;
  /// Layers that read token numbers, and the size of the vocabulary.
  int embeddings = 0;
  Index vocabulary = 0;
  /// A sample's result in training depends on the rest of its batch.
  bool mixes_samples = false;
  /// Layers that have no children.
  int layers = 0;
  int layers_before_embedding = 0;

  constexpr LayerCounts& operator+=(const LayerCounts& more) {
    tensors += more.tensors;
    streams += more.streams;
    learners += more.learners;
    parameters += more.parameters;
    trainable += more.trainable;
    fixed += more.fixed;
    largest_trainable = std::max(largest_trainable, more.largest_trainable);
    if (embeddings == 0 && more.embeddings > 0)
      layers_before_embedding = layers + more.layers_before_embedding;
    embeddings += more.embeddings;
    layers += more.layers;
    vocabulary = std::max(vocabulary, more.vocabulary);
    mixes_samples |= more.mixes_samples;
    return *this;
  }
};

template <class L, class In>
consteval LayerCounts count_layers();

template <class L, class In>
inline constexpr LayerCounts counts_of = count_layers<L, In>();

template <class L, class In>
consteval LayerCounts count_layers() {
  LayerCounts total;
  if constexpr (Composite<L, In>) {
    L{}.children(
        In{}, [&]<class Child, class ChildIn>(const Child&, ChildIn) { total += counts_of<Child, ChildIn>; });
    if constexpr (traits_of<L>.freezes) {
      total.fixed += total.trainable;
      total.trainable = total.largest_trainable = total.learners = 0;
      total.mixes_samples = false;
    }
  } else {
    static_assert(!TENON_HAS_MEMBER(L, children, false), "Write `constexpr void children(In, visit) const`.");
    constexpr LayerTraits traits = traits_of<L>;
    total.layers = 1;
    total.streams = traits.random ? 1 : 0;
    total.mixes_samples = traits.mixes_samples;
    total.embeddings = traits.vocabulary > 0 ? 1 : 0;
    total.vocabulary = traits.vocabulary;
    for (const Parameter& parameter : parameters_of(L{}, In{})) {
      const Index storage = aligned(parameter.size());
      const Index trainable = parameter.trainable ? storage : 0;
      total += {1, 0, 1, parameter.size(), trainable, storage - trainable, trainable};
    }
  }
  return total;
}

/// Whether anything needs a layer's backward pass.
template <class L, class M, class In>
inline constexpr bool runs_backward = M::input_gradient || (M::learns && counts_of<L, In>.learners > 0);

}  // namespace detail
}  // namespace tenon
