#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "tenon/core/dataset.hpp"
#include "tenon/model/inference.hpp"
#include "tenon/model/staging.hpp"
#include "tenon/train/sample_weights.hpp"
#include "tenon/train/stepper.hpp"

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

/// Data whose type fixes its shape is checked at compile time.
template <class Plan, class Input, class Target>
consteval bool check_data() {
  using Net = typename Plan::Model::Net;
  using X = typename FixedShape<Input>::type;
  using Y = typename FixedShape<Target>::type;
  if constexpr (!Plan::Model::fits) {
    return true;
  } else if constexpr (requires { requires X::size % Plan::In::size != 0; }) {
    return check_fixed_shapes<false, TypeAt<0, LayersOf<Net>>, GivenInput<X>>();
  } else if constexpr (
      requires { requires Y::size % Plan::TargetShape::size != 0; } ||
      requires { requires Y::size* Plan::In::size != X::size* Plan::TargetShape::size; }) {
    return check_fixed_shapes<false, LastLayer<Net>, NetworkGives<typename Plan::Out>,
                              LossNeeds<typename Plan::TargetShape>, GivenTargets<Y>>();
  } else {
    return true;
  }
}

/// Turns a data set's elements into steps. Samples are gathered until the batch is full; a batch is a step of
/// its own. `run(piece)` is called whenever a piece is staged.
template <class Plan, bool Training, class Run>
class Feed {
  using T = typename Plan::T;
  using In = typename Plan::In;
  using TargetShape = typename Plan::TargetShape;

 public:
  Feed(Stepper<Plan>& stepper, Run run, Index seen = 0) : stepper_{stepper}, run_{run}, seen_{seen} {
    if constexpr (requires(typename Plan::Loss loss) { loss.ignore_label; })
      ignored_ = stepper.objective.loss.ignore_label;
  }

  template <class Element>
  void add(const Element& element, const auto& cursor) {
    const auto where = [&](Index n) -> std::string {
      if constexpr (Traceable<Element>) {
        if (std::string origin = element.origin(static_cast<std::size_t>(n)); !origin.empty()) return origin;
      }
      return cursor.name(n, batched_, seen_ + n);
    };
    if constexpr (WeightedElement<Element>) {
      const auto& [input, target, weight] = element;
      add(input, target, weight, where);
    } else {
      const auto& [input, target] = element;
      add(input, target, Unweighted{}, where);
    }
  }

  template <class Input, class Target, class Weight>
  void add(const Input& input, const Target& target, const Weight& weight, const auto& where) {
    static_assert(
        std::is_same_v<Weight, Unweighted> ? !(Training && Plan::weighs_samples) : Plan::weighs_samples,
        "Training data has a weight after each target exactly when the Trainer has SampleWeights{}.");
    static_assert(
        HostArray<Input> && HostArray<Target>,
        "An input or a target must be a number, or a flat range of numbers such as an xtensor array.");
    static_assert(check_data<Plan, Input, Target>());
    batched_ = false;
    const auto [samples, is_batch] = count_samples<In>(input, [&] { return where(0); });
    batched_ = is_batch;
    if (samples == 0) fail("the batch after sample ", seen_, " is empty");
    check_target_shape(target, samples, where);

    if constexpr (Plan::weighs_samples) weights_.take(weight, samples, where);

    auto inputs = first_value(input);
    auto targets = first_value(target);
    if (is_batch) {
      flush();
      add_batch(inputs, targets, samples, where);
    } else {
      stage(inputs, targets, 1, where);
      if (staged_ == Plan::capacity) flush();
    }
    seen_ += samples;
  }

  /// Makes a step of the samples gathered so far, if there are any.
  void flush() {
    if (staged_ > 0) send({0, staged_, counted_}, {staged_});
  }

  /// Takes part, with no samples, in whatever step the other ranks take.
  void stand_by() {
    slot_ = stepper_.open();
    send({}, {});
  }

  [[nodiscard]] Index seen() const { return seen_; }

 private:
  void check_target_shape(const auto& target, Index samples, const auto& where) const {
    if (holds<TargetShape>(target, samples)) return;
    const bool one_hot = Plan::labels && holds<typename Plan::Out>(target, samples);
    fail(where(0), ": the network's output has shape ", shape_text(Plan::Out::extents), ", so ", samples,
         samples == 1 ? " sample needs " : " samples need ", Plan::labels ? "labels" : "targets",
         " of shape ", shape_text(TargetShape::extents), " each, but found ", found_text(target),
         one_hot ? ". For one-hot targets, use CrossEntropy<OneHot>" : "");
  }

  void add_batch(auto inputs, auto targets, Index samples, const auto& where) {
    const bool one_step_in_pieces = Training && samples > Plan::capacity;
    if (one_step_in_pieces && !Plan::accumulates) {
      fail(where(0), ": a batch of ", samples, " samples is larger than the Trainer's Batch<", Plan::capacity,
           ">. Raise that, or add Accumulate{} to make one step of it.");
    }
    // Every piece's gradient is divided by the whole step's count, so that must be known first.
    const Index counted = one_step_in_pieces ? count_targets(targets, samples) : 0;
    for (Index done = 0; done < samples; done += Plan::capacity) {
      stage(inputs, targets, std::min(Plan::capacity, samples - done),
            [&](Index n) { return where(done + n); });
      if (one_step_in_pieces) {
        send({done, samples, counted}, {staged_, done == 0, done + staged_ == samples});
      } else {
        flush();
      }
    }
  }

  [[nodiscard]] Index count_targets(auto targets, Index samples) const {
    Index counted = samples * Plan::Out::pixels;
    for (Index i = counted; ignored_ && i > 0; --i, ++targets) counted -= is_label(*targets, ignored_);
    return counted;
  }

  void stage(auto& inputs, auto& targets, Index samples, const auto& where) {
    if (staged_ == 0) slot_ = stepper_.open();
    stage_inputs<typename Plan::Model::Net>(stepper_.engine(), inputs, samples,
                                            Plan::inputs.template in<T>(slot_) + staged_ * In::size, where);
    auto* const out = Plan::targets.template in<typename Plan::Target>(slot_) + staged_ * TargetShape::size;
    if constexpr (Plan::labels) {
      counted_ += stage_labels<TargetShape>(targets, samples, out, Plan::classes, ignored_, where);
    } else {
      stage_values<TargetShape>(stepper_.engine(), targets, samples, out, "target", where);
      counted_ += samples * Plan::Out::pixels;
    }
    if constexpr (Plan::weighs_samples)
      weights_.give(samples, Plan::sample_weights.template in<T>(slot_) + staged_ * Plan::Out::pixels);
    staged_ += samples;
  }

  void send(BatchHeader header, Piece piece) {
    staged_ = counted_ = 0;
    if (!stepper_.peers().agree(header, piece.first, Training)) return;
    *Plan::header.template in<BatchHeader>(slot_) = header;
    run_(piece);
  }

  Stepper<Plan>& stepper_;
  Run run_;
  std::optional<std::int64_t> ignored_;
  WeightSource<T, WithoutLast<typename Plan::Out>> weights_;
  std::byte* slot_ = nullptr;
  Index staged_ = 0;
  Index counted_ = 0;
  Index seen_;
  /// The latest element is a batch.
  bool batched_ = false;
};

}  // namespace detail
}  // namespace tenon
