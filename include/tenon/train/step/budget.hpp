#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "tenon/compose/recompute.hpp"
#include "tenon/compose/repeat.hpp"
#include "tenon/graph/activation_checkpointing.hpp"
#include "tenon/model/network.hpp"
#include "tenon/train/options.hpp"

// Meeting a MemoryBudget. Splitting the batch is tried first, because it adds no arithmetic, but it is exact
// only without batch statistics. Recomputing always is.

namespace tenon {

template <std::size_t Bytes>
struct BudgetBytes {};
template <std::size_t Bytes>
struct NeededBytes {};

namespace detail {

template <bool Met, class... Story>
consteval bool check_budget() {
  static_assert(Met, "No plan meets the MemoryBudget. This message shows the budget and the bytes needed.");
  return true;
}

/// A long Repeat as several short ones, so that a segment can end inside it.
struct AppendUnits {
  template <class... Done, class L>
  constexpr auto operator()(const LayerList<Done...>& done, const L& next) const {
    return AppendLayer<false>{}(done, next);
  }
  template <class... Done, int Times, class Block>
    requires(Times > 3)
  constexpr auto operator()(const LayerList<Done...>& done, const Repeat<Times, Block>& next) const {
    constexpr int part = std::max(2, Times / 4);
    return (*this)(AppendLayer<false>{}(done, repeat<part>(next.block)), repeat<Times - part>(next.block));
  }
};

/// `Net` with segments recomputed, so that its arena in mode M is about `Limit` scalars or as near as can be.
template <class Net, class M, Index Limit>
class Segmented {
  static constexpr auto units_of(const Net& net) {
    return hana::fold_left(fused<typename M::Backend>(net.layers), LayerList<>{}, AppendUnits{});
  }
  using Units = decltype(units_of({}));
  using Plain = Chain<M, InputOf<Net>, Units>;
  static constexpr auto chosen = SegmentCosts<length<Units>>{Plain::plan, Plain::edge_sizes}.nearest(Limit);

  template <template <class...> class Block, std::size_t First, std::size_t... I>
  static constexpr auto block(const Units& units, std::index_sequence<I...> /*offsets*/) {
    return Block<TypeAt<First + I, Units>...>{hana::at_c<First + I>(units)...};
  }

  template <std::size_t... K>
  static constexpr auto assemble(const Units& units, std::index_sequence<K...> /*segments*/) {
    constexpr std::size_t tail = chosen.bounds[chosen.count];
    return Sequential{hana::at_c<0>(units),
                      block<Recompute, chosen.bounds[K]>(
                          units, std::make_index_sequence<chosen.bounds[K + 1] - chosen.bounds[K]>{})...,
                      block<Sequential, tail>(units, std::make_index_sequence<length<Units> - tail>{})};
  }

 public:
  static constexpr auto from(const Net& net) {
    return assemble(units_of(net), std::make_index_sequence<chosen.count>{});
  }
};

/// One way to train a network: in slices of `Samples`, and with activation checkpointing if there is a
/// `Limit`.
template <class Written, class B, Index Samples, Index Limit = -1>
struct Strategy {
  static constexpr Index slice = Samples;
  static constexpr bool recomputes = Limit >= 0;

  static constexpr auto prepare(const Written& net) {
    if constexpr (recomputes) {
      return Segmented<Written, Mode<B, Samples, true>, Limit>::from(net);
    } else {
      return net;
    }
  }
  using Net = decltype(prepare({}));
  using Training = Root<Net, Mode<B, Samples, true>, recomputes>;
  using Evaluation = Root<Net, Mode<B, Samples, false>>;
  static constexpr Index arena_size = std::max(Training::arena_size, Evaluation::arena_size);
};

/// The first strategy whose arena fits, or else a small one. The rest of the run takes
/// `Overhead::bytes(slice)`.
template <class Net, class B, class Budget, class Overhead, Index Samples, bool MaySplit, int Attempt = 0>
constexpr auto choose_strategy() {
  constexpr Index room = (static_cast<Index>(Budget::bytes) - static_cast<Index>(Overhead::bytes(Samples))) /
                         Index{sizeof(typename B::Scalar)};
  // The segments are chosen from estimates, so further attempts aim lower.
  using Tried =
      Strategy<Net, B, Samples, Attempt == 0 ? -1 : std::max<Index>(room, 0) * (17 - Attempt * Attempt) / 16>;
  if constexpr (Tried::arena_size <= room || Attempt == 3) {
    return Tried{};
  } else if constexpr (MaySplit && Samples > 1) {
    return choose_strategy<Net, B, Budget, Overhead, (Samples + 1) / 2, true>();
  } else {
    return choose_strategy<Net, B, Budget, Overhead, Samples, false, Attempt + 1>();
  }
}

template <class Net, class B, Index Capacity, class Budget, class Overhead, bool MaySplit>
constexpr auto strategy_for() {
  if constexpr (std::is_same_v<Budget, NoBudget>) {
    return Strategy<Net, B, Capacity>{};
  } else {
    using Chosen = decltype(choose_strategy<Net, B, Budget, Overhead, Capacity, MaySplit>());
    constexpr std::size_t needed =
        Overhead::bytes(Chosen::slice) + Chosen::arena_size * sizeof(typename B::Scalar);
    static_assert(check_budget<needed <= Budget::bytes, BudgetBytes<Budget::bytes>, NeededBytes<needed>>());
    return Chosen{};
  }
}

}  // namespace detail
}  // namespace tenon
