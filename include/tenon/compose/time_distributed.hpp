#pragma once

#include <string_view>

#include "tenon/core/view.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {

/// (steps, ...) -> (steps, ...): one layer applied to each step. Time is folded into the batch, so it runs
/// once.
template <Layer Inner>
struct TimeDistributed {
  static constexpr std::string_view name = "time_distributed";
  static constexpr LayerTraits traits{.folds_time = true};

  Inner inner{};

  template <class In>
  static constexpr auto output(In /*input*/) {
    if constexpr (In::rank < 2) {
      return because::InputNeedsAtLeastRank<2>{};
    } else if constexpr (is_shape<OutputOf<Inner, WithoutFirst<In>>>) {
      return WithFirst<In::extents[0], OutputOf<Inner, WithoutFirst<In>>>{};
    } else {
      return OutputOf<Inner, WithoutFirst<In>>{};
    }
  }

  template <class In>
  constexpr void children(In /*input*/, auto visit) const {
    visit(inner, WithoutFirst<In>{});
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    return detail::needs_of<Inner, typename M::template Times<In::extents[0]>, WithoutFirst<In>>;
  }

  template <class X>
  void forward(auto pass, X x, auto y) const {
    inner.forward(inner_pass<ShapeOf<X>>(pass), fold(x), fold(y));
  }

  template <class X>
  void backward(auto pass, X x, auto y, auto dy, auto dx) const {
    inner.backward(inner_pass<ShapeOf<X>>(pass), fold(x), fold(y), fold(dy), fold(dx));
  }

  template <class In>
  void replay(auto pass, In /*input*/, auto y) const {
    inner.replay(inner_pass<In>(pass), WithoutFirst<In>{}, fold(y));
  }

 private:
  template <class In, class P>
  static auto inner_pass(P pass) {
    constexpr Index steps = In::extents[0];
    pass.bindings.samples_per_sample *= steps;
    return pass.template child<typename P::template Times<steps>>({}, pass.saved, pass.scratch);
  }

  template <class T, class S>
  static Tensor<T, WithoutFirst<S>> fold(Tensor<T, S> tensor) {
    return {tensor.data, tensor.count * S::extents[0], tensor.stride};
  }
};

// Without the second guide, TimeDistributed{TimeDistributed{x}} would be a copy, and lose a level.
template <Layer Inner>
TimeDistributed(Inner) -> TimeDistributed<Inner>;
template <Layer Inner>
TimeDistributed(TimeDistributed<Inner>) -> TimeDistributed<TimeDistributed<Inner>>;

}  // namespace tenon
