#include "support/backend.hpp"
#include "support/layer_checks.hpp"
#include "tenon/tenon.hpp"

// Merges and wrappers. They all take one small shape, so that they share their kernels.

namespace tenon::test {
namespace {

constexpr Shape<2, 5> pixels;
template <int Units>
constexpr Sequential squashed{Dense<Units>{}, Tanh{}};
constexpr Residual half_step{Sequential{squashed<3>, Dense<5>{}}, 0.5F};

template <class L>
constexpr Index parameters_in(const L& /*layer*/) {
  return detail::counts_of<L, Shape<2, 5>>.parameters;
}

}  // namespace

// Class template deduction would take each of these for a copy.
static_assert(std::is_same_v<decltype(Residual{Residual{ReLU{}}}), Residual<Residual<ReLU>>>);
static_assert(std::is_same_v<decltype(Residual{Residual{ReLU{}}, 0.1F}), Residual<Residual<ReLU>>>);
static_assert(std::is_same_v<decltype(Frozen{Frozen{ReLU{}}}), Frozen<Frozen<ReLU>>>);
static_assert(std::is_same_v<decltype(Recompute{Recompute{ReLU{}}}), Recompute<Recompute<ReLU>>>);
static_assert(parameters_in(repeat<2>(repeat<3>(Dense<5>{}))) == 6 * 30);

BACKEND_TEST("Concat, nested and with a skip") {
  check_layer("concat", {Concat{squashed<3>, Skip{}, Concat{Softmax{}, Dense<3>{}}}, pixels});
}

BACKEND_TEST("Add and Multiply") {
  check_layer("add", {Add{Skip{}, squashed<5>, Dense<5>{}}, pixels});
  check_layer("multiply", {Multiply{Skip{}, squashed<5>, Dense<5>{}}, pixels});
  // A Skip's output and gradient are read where they lie, wherever it stands among the branches.
  check_layer(
      {Sequential{Add{Tanh{}, Skip{}, Sigmoid{}}, Multiply{Tanh{}, Skip{}, Skip{}}, Add{Skip{}, Tanh{}}},
       pixels});
}

BACKEND_TEST("Residual") {
  check_layer("residual", {Sequential{half_step, Tanh{}}, pixels});
  check_layer("residual_projected", {Residual{squashed<3>, squashed<3>, 0.25F}, pixels});
}

BACKEND_TEST("a Residual of a Residual keeps both levels, and the inner scale") {
  const LayerCase twice{Residual{Residual{Skip{}, 10.0F}}, Shape<1>{}};
  CHECK(twice.forward({1}) == Numbers{12});
}

BACKEND_TEST("repeat gives each copy weights of its own") {
  check_layer("repeat", {repeat<3>(half_step), pixels});
}

BACKEND_TEST("repeat gives each copy a dropout mask of its own") {
  const Numbers ones(300, 1);
  CHECK(LayerCase{repeat<2>(Dropout{}), pixels}.forward(ones) ==
        LayerCase{Sequential{Dropout{}, Dropout{}}, pixels}.forward(ones));
}

BACKEND_TEST("frozen layers pass gradients on, and their BatchNorm uses its moving statistics") {
  const Frozen middle{Sequential{Conv1D<5, Kernel<2>>{}, BatchNorm{}, GRU<3>{}}};
  check_layer("frozen", {Sequential{Dense<4>{}, middle, Dense<2>{}}, Shape<4, 5>{}});
}

BACKEND_TEST("a recomputed block has the same dropout mask, and counts its penalty and statistics once") {
  const Sequential block{Dense<5>{}, BatchNorm{}, Tanh{}, Dropout{}, ActivityPenalty{.l2 = 0.1F}};
  const LayerCase recomputed{Recompute{block}, pixels};
  check_layer(recomputed);
  CHECK(recomputed.trace() == LayerCase{block, pixels}.trace());
}

}  // namespace tenon::test
