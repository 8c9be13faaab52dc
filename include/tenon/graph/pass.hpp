#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "tenon/backend/concept.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/run/step_state.hpp"
#include "tenon/core/view.hpp"
#include "tenon/graph/layer.hpp"
#include "tenon/graph/weight_entry.hpp"

namespace tenon {
namespace detail {

[[noreturn, gnu::noinline]] inline void fail_overdrawn(Index wanted, Index left) {
  fail("A layer takes more memory than its `needs` declare: a piece of ", wanted, " scalars, with ",
       std::max<Index>(left, 0), " left. Every piece but the last uses up `padded(scalars)`.");
}

}  // namespace detail

/// A layer's share of the arena, handed out in order. Each piece takes `padded(scalars)`. Asking for more
/// than is left throws.
template <class T>
class Memory {
 public:
  constexpr Memory() = default;
  constexpr Memory(T* first, Index scalars) : next_{first}, end_{first + scalars} {}

  [[nodiscard]] Memory take(Index scalars) {
    if (scalars > 0 && scalars > end_ - next_) detail::fail_overdrawn(scalars, end_ - next_);
    const Memory piece{next_, scalars};
    next_ += detail::aligned(scalars);
    return piece;
  }
  [[nodiscard]] View<T> matrix(Index rows, Index cols) { return {take(rows * cols).begin(), rows, cols}; }
  template <class S>
  [[nodiscard]] Tensor<T, S> tensor(S /*shape*/, Index count) {
    return {take(count * S::size).begin(), count};
  }

  [[nodiscard]] T* begin() const { return next_; }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] std::span<T> rest() const { return {next_, end_}; }

 private:
  T* next_ = nullptr;
  T* end_ = nullptr;
};

/// What `Memory` uses up for a piece of this many scalars.
constexpr Index padded(Index scalars) { return detail::aligned(scalars); }

/// A layer's random numbers for one step. Equal in forward and backward, so a mask need not be saved.
struct RandomStream {
  const StepState* state = nullptr;
  const BatchHeader* batch = nullptr;
  int stream = 0;
  Index samples_per_sample = 1;
  Index first_sample = 0;

  /// Uniform in [0, 1), for the elements under `at` of a tensor that is `cols` wide.
  template <class At>
  [[nodiscard]] TENON_KERNEL auto uniform(At at, Index cols, Index sample_size) const {
    return at.uniform(
        state->random.bits(static_cast<std::uint64_t>(stream)),
        (batch->first_sample + first_sample) * samples_per_sample * sample_size + at.row * cols);
  }
};

namespace detail {

/// Where a run finds what all layers share. Everything but `entries` is in the backend's memory.
template <class T>
struct Bindings {
  T* weights = nullptr;
  const WeightEntry* entries = nullptr;
  /// Null when predicting.
  StepState* state = nullptr;
  const BatchHeader* batch = nullptr;
  /// More than 1 where time steps are folded into the batch.
  Index samples_per_sample = 1;
  /// Where this slice starts in the batch that was sent.
  Index first_sample = 0;
  /// Forward is running for the second time, so it must not add to the loss again.
  bool recomputing = false;
  /// How many layers come before this one.
  int layer = 0;
  /// In host memory. For each layer, where it keeps its state between calls, if it does.
  T* const* carried = nullptr;
  /// For each layer, whether its moving statistics came from earlier training. Null outside a Trainer.
  const std::uint8_t* learned_statistics = nullptr;
};

struct NoGradients {};

}  // namespace detail

/// What a layer is given to work with. It is also the layer's Mode: `pass.training` is a constant.
template <class M, class Sink = detail::NoGradients, bool Centred = false>
struct Pass : M {
  using Mode = M;
  using Scalar = typename M::Scalar;

  typename M::Backend::Engine& engine;
  detail::Bindings<Scalar> bindings;
  Sink sink;
  /// The memory that the layer's `needs` asked for.
  Memory<Scalar> saved;
  Memory<Scalar> scratch;
  int stream = 0;

  /// Each column of dy sums to zero, as it does before a BatchNorm that learns.
  static constexpr bool gradient_is_centred = Centred;
  [[nodiscard]] Pass<M, Sink, M::learns> centred() const {
    return {{}, engine, bindings, sink, saved, scratch, stream};
  }

  /// The layer's n-th parameter, as a matrix whose columns are its last extent.
  [[nodiscard]] View<const Scalar> weight(int n) const {
    if (!M::training && bindings.entries[n].prepared) detail::fail_prepared(bindings.entries[n]);
    return statistic(n);
  }
  /// The same, for the right side of a product or a convolution, which a Predictor may have prepared.
  [[nodiscard]] KernelView<Scalar> kernel(int n) const {
    return {statistic(n), bindings.entries[n].prepared};
  }
  /// The same, for a parameter that is not trainable and that the layer updates itself.
  [[nodiscard]] View<Scalar> statistic(int n) const { return bindings.entries[n].in(bindings.weights); }

  /// The epilogue that takes the n-th parameter's gradient. It may update the weight on the spot, so deliver
  /// each gradient once, and only after the last use of that weight.
  [[nodiscard]] auto gradient(int n) const {
    static_assert(M::learns,
                  "A frozen layer has no gradients: deliver them under `if constexpr (pass.learns)`.");
    return sink.epilogue(bindings.entries[n]);
  }

  /// The state that the layer left at the last call, or null if every sample starts afresh.
  [[nodiscard]] Scalar* carried() const {
    return bindings.carried != nullptr ? bindings.carried[bindings.layer] : nullptr;
  }

  [[nodiscard]] RandomStream random() const {
    return {bindings.state, bindings.batch, stream, bindings.samples_per_sample, bindings.first_sample};
  }

  /// For a composite: the pass of a child that comes after children holding `before`.
  template <class ChildMode>
  [[nodiscard]] Pass<ChildMode, Sink> child(const detail::LayerCounts& before, Memory<Scalar> child_saved,
                                            Memory<Scalar> child_scratch) const {
    auto shifted = bindings;
    shifted.entries += before.tensors;
    shifted.layer += before.layers;
    return {{}, engine, shifted, sink, child_saved, child_scratch, stream + before.streams};
  }
};

}  // namespace tenon
