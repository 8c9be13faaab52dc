#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tenon/core/options.hpp"
#include "tenon/losses/losses.hpp"
#include "tenon/model/arena.hpp"
#include "tenon/model/network.hpp"
#include "tenon/optimizers/schedules.hpp"
#include "tenon/train/step/scoring.hpp"

namespace tenon::detail {

template <class Extra>
concept NeedsProbabilities = Metric<Extra> && !requires { requires Extra::ranks_only; };

/// What a Trainer's arguments come to.
template <class M, int Capacity, class Rule, class LossFunction, class... Extras>
struct TrainingSetup {
  using Model = M;
  using B = typename M::Policy;
  using T = typename M::Scalar;
  using In = typename M::InputShape;
  using Out = typename M::OutputShape;
  using Optimizer = Rule;
  using Loss = LossFunction;
  static constexpr Index capacity = Capacity;

  // Targets.
  static constexpr bool labels = std::is_same_v<typename Loss::Target, Labels>;
  using Target = typename Loss::Target::template Element<T>;
  using TargetShape = std::conditional_t<labels, WithoutLast<Out>, Out>;
  /// A single output stands for two classes.
  static constexpr int classes = std::max(Out::channels, 2);

  // Metrics and options.
  using Metrics = decltype(detail::metrics_among(std::declval<Extras>()...));
  using Clip = Option<NoClip, Extras...>;
  using Weighting = Option<NoClassWeights, Extras...>;
  static constexpr bool tallies = (ConfusionMetric<Extras> || ...);
  static constexpr bool clips = !std::is_same_v<Clip, NoClip>;
  using Gradients = Option<AnyGradients, Extras...>;
  static constexpr bool accumulates = std::is_same_v<Gradients, Accumulate>;
  using Decay = Option<Schedule, Extras...>;
  using Budget = Option<NoBudget, Extras...>;
  using Processes = Option<OneProcess, Extras...>;
  static constexpr bool parallel = !std::is_same_v<Processes, OneProcess>;
  static constexpr bool weighs_samples = has_option<SampleWeights, Extras...>;
  static constexpr bool pools_batch = requires { requires Loss::pools_batch; };
  using Known = Accepts<NoClip, NoClassWeights, SampleWeights, AnyGradients, Schedule, NoBudget, OneProcess>;

  // The network that is trained: the loss may take the place of the final Softmax or Sigmoid.
  static constexpr bool ends_in_softmax = std::is_same_v<LastLayer<typename M::Net>, Softmax>;
  static constexpr bool replaces_softmax = requires { requires Loss::replaces_softmax; };
  static constexpr bool drops_softmax = replaces_softmax && ends_in_softmax;
  static constexpr bool ends_in_sigmoid = std::is_same_v<LastLayer<typename M::Net>, Sigmoid>;
  static constexpr bool binary = requires { requires Loss::takes_binary_logits; };
  static constexpr bool replaces_sigmoid = requires { requires Loss::replaces_sigmoid; };
  static constexpr bool needs_probabilities =
      (drops_softmax && (NeedsProbabilities<Extras> || ...)) || (binary && Metrics::size > 0);

  static constexpr auto trained_part(const typename M::Net& net) {
    if constexpr (drops_softmax || (replaces_sigmoid && ends_in_sigmoid)) {
      return without_last_layer(net);
    } else {
      return net;
    }
  }

  static_assert(
      Known::template count<Extras...> + Metrics::size == sizeof...(Extras) &&
          Known::template once<Extras...>,
      "After the loss, a Trainer takes metrics, and at most one each of: a kind of clipping; ClassWeights; "
      "SampleWeights; a schedule; a MemoryBudget; DataParallel; RetainGradients, EagerUpdates or "
      "Accumulate.");
  static_assert(!(accumulates && M::counts.mixes_samples),
                "Accumulate cannot be exact with BatchNorm, which would see each piece alone. Use a larger "
                "Batch with a MemoryBudget.");
  static_assert(Metrics::size < Scores::size, "A Trainer takes up to seven metrics.");
  static_assert(!(std::is_same_v<Gradients, EagerUpdates> && (clips || parallel)),
                "Clipping and DataParallel need the whole gradient, so they cannot go with EagerUpdates.");
  static_assert(!M::fits || M::counts.trainable > 0, "This network has nothing to train.");
  static_assert(
      !M::fits || !replaces_softmax || ends_in_softmax,
      "CrossEntropy needs a network that ends in Softmax. For raw logits, use CrossEntropy<FromLogits>.");
  static_assert(
      replaces_softmax || !ends_in_softmax || !requires { requires Loss::takes_logits; },
      "This loss takes logits, but the network ends in Softmax. Remove FromLogits or the Softmax.");
  static_assert(
      !M::fits || Out::channels > 1 || !requires { requires Loss::takes_logits; },
      "CrossEntropy needs one output for each class, so at least two.");
  static_assert(!M::fits || !binary || (replaces_sigmoid == ends_in_sigmoid && !ends_in_softmax),
                "BinaryCrossEntropy needs a network that ends in Sigmoid, or with FromLogits in raw logits.");
  static_assert(
      !pools_batch || (!accumulates && !weighs_samples && std::is_same_v<Weighting, NoClassWeights>),
      "This loss is one number for the whole batch, so it cannot go with Accumulate or with weights.");
  static_assert(!M::fits || std::is_same_v<Weighting, NoClassWeights> ||
                    std::is_same_v<Weighting, ClassWeights<classes>>,
                "ClassWeights needs one weight for each class of the network's output.");

  // One slot of the inbox. The inputs come last, so that a short batch is a prefix.
  static constexpr Region header = Region{}.then<BatchHeader>(1);
  static constexpr Region targets = header.then<Target>(Capacity * TargetShape::size);
  static constexpr Region sample_weights = targets.then<T>(weighs_samples ? Capacity * Out::pixels : 0);
  static constexpr Region inputs = sample_weights.then<T>(Capacity * In::size);
  static constexpr std::size_t slot_bytes = inputs.end();
};

}  // namespace tenon::detail
