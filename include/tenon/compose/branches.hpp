#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/chain.hpp"
#include "tenon/layers/reshape.hpp"

namespace tenon::detail {

/// The first of `Outputs` that is no Shape, or that `Agree` does not hold for. Otherwise the first.
template <template <class, class> class Agree, class First, class... Outputs>
constexpr auto common_shape(First first, Outputs... outputs) {
  if constexpr (sizeof...(Outputs) == 0 || !is_shape<First>) {
    return first;
  } else {
    return []<class Next>(Next next, auto... rest) {
      if constexpr (!is_shape<Next>) {
        return next;
      } else if constexpr (!Agree<First, Next>::value) {
        return because::BranchesGive<First, Next>{};
      } else {
        return detail::common_shape<Agree>(First{}, rest...);
      }
    }(outputs...);
  }
}

/// Runs layers that all read the same input, one after another. Each has saved memory of its own, and they
/// share their scratch. The merge that uses this decides where their outputs go.
template <class M, class In, class... Layers>
struct Branches {
  using T = typename M::Scalar;
  /// Named, because nvcc crashes on a pack among the parameters of a function that also has `auto` ones.
  using List = LayerList<Layers...>;
  static constexpr std::size_t size = sizeof...(Layers);
  static constexpr std::array<Needs, size> each{needs_of<Layers, M, In>...};
  static constexpr std::array<bool, size> wanted{runs_backward<Layers, M, In>...};
  static constexpr Index sum_scratch = M::input_gradient && size > 1 ? aligned(M::capacity* In::size) : 0;

  static constexpr Needs needs = [] {
    Needs all{.input = false, .output = false, .replays = true};
    for (const Needs& branch : each) {
      all.input |= branch.input;
      all.output |= branch.output;
      all.replays &= branch.replays;
      all.saved += aligned(branch.saved);
      all.scratch = std::max(all.scratch, aligned(branch.scratch) + sum_scratch);
    }
    return all;
  }();

  /// `output(n)` gives the tensor for a branch, whose number is a std::integral_constant.
  static void forward(const List& layers, auto pass, auto x, const auto& output) {
    visit(layers, pass, [&]<class L>(auto n, const L& layer, auto own) {
      own.engine.announce();
      layer.forward(own, x, output(n));
      report_layer<L, In>(own, false, output(n).view());
    });
  }

  static void replay(const List& layers, auto pass, const auto& output) {
    visit(layers, pass, [&](auto n, const auto& layer, auto own) { layer.replay(own, In{}, output(n)); });
  }

  /// `gradient(n)` is called just before its branch runs. The input gradients are added up in dx. That of
  /// a Skip is read where it lies, so the first branch's must last until the second has run.
  static void backward(const List& layers, auto pass, auto x, const auto& output, const auto& gradient,
                       Tensor<T, In> dx) {
    const Tensor<T, In> addend{pass.scratch.take(sum_scratch).begin(), x.count};
    View<T> sum;
    visit(layers, pass,
          [&]<std::size_t N, class L>(std::integral_constant<std::size_t, N> n, const L& layer, auto own) {
            if constexpr (wanted[N]) {
              own.engine.announce();
              Tensor<T, In> part = sum.data == dx.data ? addend : dx;
              if constexpr (std::is_same_v<L, Skip>) {
                part = gradient(n);
              } else {
                layer.backward(own, x, output(n).as_const(), gradient(n), part);
              }
              report_layer<L, In>(own, true, part.view());
              if constexpr (M::input_gradient && N > 0)
                tenon::transform(pass.engine, Plus{}, dx.view(), sum, part.view());
              sum = N == 0 ? part.view() : dx.view();
            }
          });
  }

 private:
  static void visit(const List& layers, auto pass, const auto& visitor) {
    LayerCounts before;
    const auto visit_one = [&]<std::size_t N, class L>(std::integral_constant<std::size_t, N> n,
                                                       const L& layer) {
      constexpr Needs own = each[N];
      constexpr LayerCounts holds = counts_of<L, In>;
      visitor(
          n, layer,
          pass.template child<M>(before, pass.saved.take(own.saved), {pass.scratch.begin(), own.scratch}));
      before += holds;
    };
    [&]<std::size_t... N>(std::index_sequence<N...>) {
      (visit_one(std::integral_constant<std::size_t, N>{}, hana::at_c<N>(layers)), ...);
    }(std::index_sequence_for<Layers...>{});
  }
};

/// What all merges have in common.
template <class... Layers>
struct Merge {
  static_assert(sizeof...(Layers) > 1, "A merge needs at least two branches.");
  static constexpr LayerTraits traits{.only_routes = true, .parallel = true};

  LayerList<Layers...> branches;

  constexpr Merge() : branches{Layers{}...} {}
  constexpr explicit Merge(const Layers&... given) : branches{given...} {}

  constexpr void children(auto input, auto visit) const {
    hana::unpack(branches, [&](const Layers&... branch) { (visit(branch, input), ...); });
  }
};

}  // namespace tenon::detail
