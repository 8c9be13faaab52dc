#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tenon/graph/layer.hpp"

// The memory plan of N layers in a row. Edge i enters node i, and edge i + 1 leaves it.
//
//     | saved: stacked upward, until backward has passed -->        <-- scratch: for one node at a time |
//
// Edges that can share memory form a group. A group that backward reads is saved. The others take turns in
// two places at the top, with the running node's own scratch just under them. The plan is linear in N, and a
// composite layer's plan enters its parent's as plain `Needs`.

namespace tenon::detail {

struct Node {
  Needs needs;
  /// Scalars in the output, at full capacity.
  Index output = 0;
  bool runs_backward = false;
  bool input_gradient = false;
};

/// It has no default member initializers, on which g++ 13.3 crashes. `Location{}` is the input.
struct Location {
  enum class Region : std::uint8_t { input, output, saved, scratch };
  Region region;
  /// Up from the start of `saved`, or down from the end of `scratch`.
  Index offset;

  [[nodiscard]] constexpr Index depth() const { return region == Region::scratch ? offset : 0; }
};

template <std::size_t N>
struct ChainPlan {
  std::array<Location, N + 1> values{};
  std::array<Location, N + 1> gradients{};
  std::array<Location, N> node_saved{};
  std::array<Index, N> forward_scratch{};
  std::array<Index, N> backward_scratch{};
  /// The depth at which a node's input is made again for backward, or 0 if it is not.
  std::array<Index, N> replayed{};
  std::array<Index, N> saved_after{};
  Needs needs;
  /// Less than saved + scratch, because early nodes can use the space that later ones will save into.
  Index peak = 0;
  /// The fastest size, which may be larger: size classes keep to their cores only if nothing else overlaps
  /// them.
  Index preferred = 0;
};

template <std::size_t N>
struct Groups {
  std::array<std::size_t, N + 1> of_edge{};
  std::array<Index, N + 1> size{};
  std::array<bool, N + 1> kept{};
  std::array<Index, N + 1> depth{};
  std::size_t last = 0;

  constexpr void extend(std::size_t node, bool shares, Index output) {
    // The chain's own input and output are different memory, so something must cross between them.
    if (!shares || (node + 1 == N && last == 0)) size[++last] = aligned(output);
    of_edge[node + 1] = last;
  }

  [[nodiscard]] constexpr Index temporary(std::size_t group) const {
    return group > 0 && group < last && !kept[group] ? size[group] : 0;
  }

  /// The tightest placing: even groups at the very top, and odd ones under the larger of their neighbours.
  constexpr void alternate() {
    for (std::size_t group = 1; group < last; ++group) {
      depth[group] =
          size[group] + (group % 2 == 0 ? 0 : std::max(temporary(group - 1), temporary(group + 1)));
    }
  }

  [[nodiscard]] constexpr Location place(std::size_t group) const {
    if (group == 0) return {Location::Region::input, 0};
    return group == last ? Location{Location::Region::output, 0}
                         : Location{Location::Region::scratch, depth[group]};
  }
};

/// The other placing: memory is shared only by tensors of one size. Threads cut those in the same places, so
/// no core has to take memory over from another, which is slow. It is used while it costs little.
struct SizeClasses {
  static constexpr Index affordable = Index{4} << 20;

  struct Block {
    Index size = 0;
    Index depth = 0;
  };
  std::array<Block, 32> blocks{};
  std::size_t count = 0;
  Index depth = 0;

  template <std::size_t N>
  constexpr bool hold(Groups<N>& groups) {
    for (std::size_t group = 1; group < groups.last; ++group) {
      const Index size = groups.temporary(group);
      if (size == 0) continue;
      std::size_t i = 0;
      while (i < count && (blocks[i].size != size || blocks[i].depth == groups.depth[group - 1])) ++i;
      if (i == blocks.size()) return false;
      if (i == count) blocks[count++] = {size, depth += size};
      groups.depth[group] = blocks[i].depth;
    }
    return depth <= affordable;
  }
};

/// A slice of a concatenation cannot be seen in another shape, so the last reshape before one must copy.
template <std::size_t N>
constexpr void keep_views_out_of_slice(std::array<Node, N>& nodes) {
  for (std::size_t i = N; i-- > 0;) {
    Needs& needs = nodes[i].needs;
    if (needs.view) needs.view = needs.in_place = false;
    if (!needs.in_place) return;
  }
}

constexpr bool replays_input(std::span<const Node> nodes, std::size_t i) {
  return i > 0 && nodes[i].needs.input && nodes[i - 1].needs.replays && nodes[i - 1].runs_backward;
}

template <std::size_t N>
constexpr Groups<N> group_values(const std::array<Node, N>& nodes) {
  Groups<N> groups;
  for (std::size_t i = 0; i < N; ++i) {
    const auto& [needs, output, runs_backward, input_gradient] = nodes[i];
    groups.kept[groups.last] |= runs_backward && needs.input && !replays_input(nodes, i);
    const bool may_overwrite = groups.last > 0 && !groups.kept[groups.last];
    groups.extend(i, needs.view || (needs.in_place && may_overwrite), output);
    groups.kept[groups.last] |= runs_backward && needs.output;
  }
  return groups;
}

template <std::size_t N>
constexpr Groups<N> group_gradients(const std::array<Node, N>& nodes) {
  Groups<N> groups;
  for (std::size_t i = 0; i < N; ++i) {
    const Node& node = nodes[i];
    const bool starts_here = node.runs_backward && !node.input_gradient;
    groups.extend(i, (node.needs.view || node.needs.in_place) && !starts_here,
                  node.runs_backward ? node.output : 0);
  }
  return groups;
}

template <std::size_t N>
constexpr ChainPlan<N> plan_chain(std::array<Node, N> nodes, bool sliced) {
  if (sliced) keep_views_out_of_slice(nodes);
  Groups<N> values = group_values(nodes);
  Groups<N> gradients = group_gradients(nodes);
  SizeClasses classes;
  const bool by_size = nodes.back().runs_backward && classes.hold(values) && classes.hold(gradients);
  if (!by_size) values.alternate(), gradients.alternate();
  const auto under = [&](Location first, Location second) {
    return by_size ? classes.depth : std::max(first.depth(), second.depth());
  };

  ChainPlan<N> plan;
  plan.needs = Needs{.input = values.kept[0], .output = values.kept[values.last]};
  plan.needs.replays = nodes.back().needs.replays && nodes.back().runs_backward;
  const auto save = [&](Index scalars) {
    const Location place{Location::Region::saved, plan.needs.saved};
    plan.needs.saved += aligned(scalars);
    return place;
  };

  for (std::size_t i = 0; i < N; ++i) {
    const Node& node = nodes[i];
    const std::size_t group = values.of_edge[i + 1];
    if (group == values.of_edge[i]) {
      plan.values[i + 1] = plan.values[i];
    } else {
      plan.values[i + 1] =
          values.kept[group] && group != values.last ? save(node.output) : values.place(group);
    }
    plan.gradients[i + 1] = gradients.place(gradients.of_edge[i + 1]);

    Index depth = under(plan.values[i], plan.values[i + 1]);
    if (node.runs_backward) {
      plan.node_saved[i] = save(node.needs.saved);
      Index deepest = under(plan.gradients[i], plan.gradients[i + 1]);
      if (replays_input(nodes, i)) plan.replayed[i] = deepest += aligned(nodes[i - 1].output);
      plan.backward_scratch[i] = deepest + aligned(node.needs.scratch);
    } else {
      depth += aligned(node.needs.saved);
      plan.node_saved[i] = {Location::Region::scratch, depth};
    }
    plan.forward_scratch[i] = depth + aligned(node.needs.scratch);

    const Index scratch = std::max(plan.forward_scratch[i], plan.backward_scratch[i]);
    plan.saved_after[i] = plan.needs.saved;
    plan.needs.scratch = std::max(plan.needs.scratch, scratch);
    plan.peak = std::max(plan.peak, plan.needs.saved + scratch);
  }
  plan.preferred = by_size ? plan.needs.saved + plan.needs.scratch : plan.peak;
  return plan;
}

}  // namespace tenon::detail
