#include "tenon/graph/chain_plan.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <span>
#include <vector>

#include "tenon/core/random.hpp"

// Random chains are run on paper. Each cell of memory holds a mark for what was last written there, so two
// live buffers that overlap show as a wrong mark.

namespace tenon::test {
namespace {

using detail::Location;
using detail::Node;
using Cells = std::span<int>;

constexpr int rubbish = -1;

void write(Cells cells, int mark) { std::ranges::fill(cells, mark); }
bool holds(Cells cells, int mark) { return std::ranges::count(cells, mark) == std::ssize(cells); }

template <std::size_t N>
class PaperRun {
 public:
  /// A root's saved and scratch memory overlap. A child's scratch is lost between forward and backward.
  PaperRun(const std::array<Node, N>& nodes, Index input, bool sliced, bool root)
      : nodes_{nodes}, plan_{detail::plan_chain(nodes, sliced)}, sliced_{sliced}, root_{root} {
    sizes_[0] = input;
    for (std::size_t i = 0; i < N; ++i) {
      sizes_[i + 1] = nodes[i].output;
      marks_[i + 1] = nodes[i].needs.view ? marks_[i] : static_cast<int>(i + 1);
    }
    arena_.assign(root ? plan_.peak : plan_.needs.saved + plan_.needs.scratch, rubbish);
    x_.assign(sizes_[0], marks_[0]);
    dx_.assign(sizes_[0], rubbish);
    y_.assign(sizes_[N], rubbish);
    dy_.assign(sizes_[N], gradient_mark(N));
  }

  void run() {
    for (std::size_t i = 0; i < N; ++i) forward(i);
    REQUIRE(holds(x_, marks_[0]));
    REQUIRE(holds(y_, marks_[N]));
    if (!root_) write(Cells{arena_}.last(plan_.needs.scratch), rubbish);
    if (!plan_.needs.input) write(x_, rubbish);
    if (!plan_.needs.output) write(y_, rubbish);
    for (std::size_t i = N; i-- > 0 && nodes_[i].runs_backward;) backward(i);
    if (nodes_[0].input_gradient) REQUIRE(holds(dx_, gradient_mark(0)));
  }

 private:
  static int saved_mark(std::size_t node) { return 100 + static_cast<int>(node); }
  static int gradient_mark(std::size_t edge) { return 200 + static_cast<int>(edge); }

  Cells cells(Location place, Index size, Cells input = {}, Cells output = {}) {
    if (place.region == Location::Region::input) return input;
    if (place.region == Location::Region::output) return output;
    const bool saved = place.region == Location::Region::saved;
    REQUIRE_EQ(place.offset % 16, 0);
    REQUIRE_LE(saved ? place.offset + size : place.offset, saved ? plan_.needs.saved : plan_.needs.scratch);
    REQUIRE((saved || size <= place.offset));
    return Cells{arena_}.subspan(saved ? place.offset : std::ssize(arena_) - place.offset, size);
  }
  Cells value(std::size_t edge) { return cells(plan_.values[edge], sizes_[edge], x_, y_); }
  Cells gradient(std::size_t edge) { return cells(plan_.gradients[edge], sizes_[edge], dx_, dy_); }
  Cells saved(std::size_t i) { return cells(plan_.node_saved[i], nodes_[i].needs.saved); }
  Cells scratch(std::size_t i, Index depth) {
    return cells({Location::Region::scratch, depth}, nodes_[i].needs.scratch);
  }

  void forward(std::size_t i) {
    const Needs& needs = nodes_[i].needs;
    const bool shared = value(i).data() == value(i + 1).data();
    REQUIRE(holds(value(i), marks_[i]));
    REQUIRE((!shared || needs.in_place || needs.view));
    if (sliced_ && needs.view) REQUIRE_NE(value(i).data(), y_.data());
    write(value(i + 1), marks_[i + 1]);
    write(saved(i), saved_mark(i));
    write(scratch(i, plan_.forward_scratch[i]), rubbish);
    REQUIRE((shared || holds(value(i), marks_[i])));
    REQUIRE(holds(value(i + 1), marks_[i + 1]));
    REQUIRE(holds(saved(i), saved_mark(i)));
  }

  Cells replay(std::size_t edge) {
    REQUIRE(nodes_.at(edge - 1).needs.replays);
    REQUIRE(holds(saved(edge - 1), saved_mark(edge - 1)));
    const Cells again = cells({Location::Region::scratch, plan_.replayed[edge]}, sizes_[edge]);
    write(again, marks_[edge]);
    return again;
  }

  void backward(std::size_t i) {
    const auto& [needs, output, runs_backward, input_gradient] = nodes_[i];
    const bool shared = input_gradient && gradient(i).data() == gradient(i + 1).data();
    REQUIRE(holds(gradient(i + 1), gradient_mark(i + 1)));
    REQUIRE((!shared || needs.in_place || needs.view));
    if (sliced_ && needs.view && input_gradient) REQUIRE_NE(gradient(i).data(), dy_.data());
    const Cells input = plan_.replayed[i] > 0 ? replay(i) : value(i);
    if (input_gradient) write(gradient(i), gradient_mark(i));
    write(scratch(i, plan_.backward_scratch[i]), rubbish);
    REQUIRE((shared || holds(gradient(i + 1), gradient_mark(i + 1))));
    // A layer may overwrite dy.
    if (!shared) write(gradient(i + 1), rubbish);
    REQUIRE((!input_gradient || holds(gradient(i), gradient_mark(i))));
    REQUIRE((!needs.input || holds(input, marks_[i])));
    REQUIRE((!needs.output || holds(value(i + 1), marks_[i + 1])));
    REQUIRE(holds(saved(i), saved_mark(i)));
  }

  std::array<Node, N> nodes_;
  detail::ChainPlan<N> plan_;
  bool sliced_;
  bool root_;
  std::array<Index, N + 1> sizes_{};
  std::array<int, N + 1> marks_{};
  std::vector<int> arena_, x_, y_, dx_, dy_;
};

template <std::size_t N>
void check_random_chains(int count) {
  for (int seed = 0; seed < count; ++seed) {
    INFO(N, " layers, seed ", seed);
    const Random random = Random{Seed{N}}.fork(seed);
    std::uint64_t draws = 0;
    const auto below = [&](Index bound) { return static_cast<Index>(random.below(draws++, bound)); };

    // -1 if something before the chain learns, and N if nothing does.
    const Index first_learner = below(2) == 0 ? -1 : below(N + 1);
    const Index input = 1 + below(90);
    Index size = input;
    std::array<Node, N> nodes;
    for (Index i = 0; i < std::ssize(nodes); ++i) {
      const Needs needs{below(3) == 0,        below(3) == 0,        below(3) == 0, below(4) == 0,
                        below(2) * below(50), below(2) * below(50), below(4) == 0};
      if (!needs.in_place && !needs.view) size = 1 + below(90);
      nodes[i] = {needs, size, i >= first_learner, i > first_learner};
    }
    PaperRun<N>{nodes, input, below(2) == 0, below(2) == 0}.run();
  }
}

}  // namespace

TEST_CASE("no two live buffers of a plan overlap") {
  check_random_chains<1>(500);
  check_random_chains<3>(4000);
  check_random_chains<9>(4000);
}

TEST_CASE("prediction needs only the two largest neighbours, however long the chain") {
  std::array<Node, 9> nodes;
  nodes.fill({.needs = {}, .output = 160});
  CHECK_EQ(detail::plan_chain(nodes, false).peak, 2 * 160);
}

TEST_CASE("reshapes and layers that work in place take no memory") {
  const Node dense{{.output = false}, 160, true, true};
  const Node activation{{.input = false, .in_place = true}, 160, true, true};
  const Node reshape{{.input = false, .output = false, .view = true}, 160, true, true};
  CHECK_EQ(detail::plan_chain<5>({reshape, dense, activation, reshape, dense}, false).peak,
           detail::plan_chain<2>({dense, dense}, false).peak);
}

}  // namespace tenon::test
