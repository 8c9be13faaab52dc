#pragma once

#include <type_traits>
#include <utility>

#include "tenon/model/network.hpp"
#include "tenon/train/batches/any_dataset.hpp"

// What can be said of a Trainer's data at compile time.

namespace tenon {

template <class S>
struct NetworkGives {};
template <class S>
struct LossNeeds {};
template <class S>
struct GivenTargets {};

namespace detail {

template <bool Fit, class... Story>
consteval bool check_fixed_shapes() {
  static_assert(Fit, "The data does not fit the network. This message shows the layer and both shapes.");
  return true;
}

template <bool Flattened, class... Story>
consteval bool check_flattened() {
  static_assert(
      Flattened,
      "The network gives an output for each pixel or time step, but the data has one target for each sample. "
      "Add Flatten{} or a global pooling layer before the first Dense.");
  return true;
}

/// Data whose type fixes its shape is checked at compile time.
template <class Plan, class Input, class Target>
consteval bool check_shapes_of() {
  using Net = typename Plan::Model::Net;
  using X = typename FixedShape<Input>::type;
  using Y = typename FixedShape<Target>::type;
  if constexpr (!Plan::Model::fits) {
    return true;
  } else if constexpr (requires { requires X::size % Plan::In::size != 0; }) {
    return check_fixed_shapes<false, TypeAt<0, LayersOf<Net>>, GivenInput<X>>();
  } else if constexpr (requires {
                         requires Plan::Out::pixels > 1 &&
                                          Y::size == Plan::TargetShape::size / Plan::Out::pixels;
                       }) {
    return check_flattened<false, NetworkGives<typename Plan::Out>, GivenTargets<Y>>();
  } else if constexpr (
      requires { requires Y::size % Plan::TargetShape::size != 0; } ||
      requires { requires Y::size* Plan::In::size != X::size* Plan::TargetShape::size; }) {
    return check_fixed_shapes<false, LastLayer<Net>, NetworkGives<typename Plan::Out>,
                              LossNeeds<typename Plan::TargetShape>, GivenTargets<Y>>();
  } else {
    return true;
  }
}

/// Called in `decltype` alone, for its assertions.
template <class Plan, bool Training>
struct CheckParts {
  template <class Input, class Target, class Weight>
  auto operator()(const Input& /*input*/, const Target& /*target*/, const Weight& /*weight*/) const {
    static_assert(
        std::is_same_v<Weight, Unweighted> ? !(Training && Plan::weighs_samples) : Plan::weighs_samples,
        "Training data has a weight after each target exactly when the Trainer has SampleWeights{}.");
    static_assert(
        HostArray<Input> && HostArray<Target> && (HostArray<Weight> || std::is_same_v<Weight, Unweighted>),
        "An input, a target or a weight must be a number, or a flat range of numbers such as an xtensor "
        "array.");
    static_assert(check_shapes_of<Plan, Input, Target>());
    return std::true_type{};
  }
};

template <class Data>
struct ElementsOf : std::type_identity<decltype(*std::begin(std::declval<Data&>()))> {};

template <class Plan, bool Training, class Data>
using CheckElements =
    decltype(Unpack{}(std::declval<typename ElementsOf<Data>::type>(), CheckParts<Plan, Training>{}));

}  // namespace detail
}  // namespace tenon
