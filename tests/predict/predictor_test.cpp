#include "tenon/predict/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ranges>
#include <span>
#include <thread>

#include "support/backend.hpp"
#include "support/tensors.hpp"
#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

// Prepared weights and carried state, against `predict` on Reference in double, which has neither.

namespace tenon::test {
namespace {

template <class Net>
struct Twins {
  Twins(const Net& net, const Tested& policy) : oracle{net, {}}, tested{net, policy} {
    oracle.set_weights(formula_weights(oracle.weights()));
    tested.set_weights(oracle.weights());
  }

  [[nodiscard]] Numbers expected(const Numbers& inputs) const {
    return oracle.predict(inputs, Batch<1>{}).values;
  }

  Model<Net, Reference<double>> oracle;
  Model<Net, Tested> tested;
};

Numbers copied(std::span<const float> outputs) { return {outputs.begin(), outputs.end()}; }

template <class Net, int Capacity>
void check_predictor(const Net& net, Batch<Capacity> batch) {
  constexpr Index size = detail::InputOf<Net>::size;
  const Numbers inputs = noise("inputs", Capacity * size);
  const Numbers expected = Twins<Net>{net, policies().back()}.expected(inputs);
  for (const Tested& policy : policies()) {
    Predictor predictor{Twins<Net>{net, policy}.tested, batch};
    CHECK_LE(relative_error(copied(predictor(inputs)), expected), 2e-5);
    const Numbers first = copied(Predictor{predictor}(std::span{inputs}.first(size)));
    CHECK_LE(relative_error(first, {expected.begin(), expected.begin() + std::ssize(first)}), 2e-5);
  }
}

/// It inherits Dense's request to prepare the kernel, but reads the kernel itself.
struct OwnDense : Dense<5, NoBias> {
  [[maybe_unused]] static constexpr LayerTraits traits{};

  template <class T, class In, class Out>
  void forward(auto pass, Tensor<const T, In> x, Tensor<T, Out> y) const {
    pass.engine.gemm(plain(x.view()), plain(pass.weight(0)), Store<T>{y});
  }
};

/// A composite that reads its child's kernel itself.
template <class Child>
struct Borrower : OwnDense {
  constexpr void children(auto input, auto visit) const { visit(Child{}, input); }
};

constexpr Sequential forecaster{Input<12, 3>{},
                                Reshape<6, 2, 3>{},
                                TimeDistributed{Sequential{GRU<4, ReturnSequences>{}, Flatten{}}},
                                LSTM<19, ReturnSequences>{},
                                Residual{repeat<2>(GRU<19, ReturnSequences>{})},
                                Conv1D<7, Kernel<1>>{},
                                Tanh{},
                                Concat{SimpleRNN<3>{}, GRU<5, ResetBefore>{}},
                                RepeatVector<2>{},
                                Bidirectional{SimpleRNN<3>{}}};

constexpr Sequential tiny{Input<3>{}, Dense<5, NoBias>{}};

}  // namespace

BACKEND_TEST("a Predictor prepares convolutions of every kind, fused and nested") {
  constexpr Sequential net{
      Input<9, 11, 2>{},
      Conv2D<3, Kernel<3>, Same>{},
      Conv2D<37, Kernel<3>, Stride<2>, Same, NoBias>{},
      BatchNorm{},
      Tanh{},
      repeat<2>(Residual{Conv2D<37, Kernel<3>, Same>{}, 0.5F}),
      UpSampling2D<2>{},
      Conv2D<21, Kernel<3>, Same>{},
      UpSampling2D<2>{},
      Conv2D<19, Kernel<3>, Same>{},
      Concat{Frozen{Conv2D<70, Kernel<1>>{}}, BatchNorm<NoScale>{}, SeparableConv2D<3, Kernel<3>, Same>{}},
      OwnDense{}};
  check_predictor(net, Batch<2>{});
}

BACKEND_TEST("a prepared kernel is never read as a plain one") {
  check_predictor(Sequential{Input<3>{}, Borrower<OwnDense>{}}, Batch<1>{});
  const auto borrow = [] {
    check_predictor(Sequential{Input<3>{}, Borrower<Dense<5, NoBias>>{}}, Batch<1>{});
  };
  if constexpr (Preparing<Tested>) {
    CHECK_ERROR(borrow(), "/kernel is read with `pass.weight`");
  } else {
    borrow();
  }
}

BACKEND_TEST("a Predictor prepares attention's projections") {
  check_predictor(Sequential{Input<5, 7>{}, MultiHeadAttention<2, 3, ValueDim<5>>{}}, Batch<2>{});
}

BACKEND_TEST("a Predictor prepares a small image's kernel for its batch") {
  constexpr Sequential net{Input<20, 4, 8, 32>{}, TimeDistributed{Conv2D<48, Kernel<3>, Same>{}}};
  check_predictor(net, Batch<2>{});
}

BACKEND_TEST("a Predictor gathers patches that are too long for its workspace in pieces") {
  check_predictor(Sequential{Input<4, 16, 5003>{}, Conv2D<65, Kernel<2>, Stride<2>>{}}, Batch<1>{});
}

BACKEND_TEST("a StepPredictor gives, at the last step, what the network gives for the whole sequence") {
  const Twins twins{forecaster, policies().back()};
  const Numbers sequences = noise("sequences", 2 * 36);
  const Numbers expected = twins.expected(sequences);
  const auto step = [&](std::ptrdiff_t t) {
    Numbers both{sequences.begin() + 6 * t, sequences.begin() + 6 * (t + 1)};
    both.insert(both.end(), sequences.begin() + 6 * (t + 6), sequences.begin() + 6 * (t + 7));
    return both;
  };

  StepPredictor predictor{twins.tested, Batch<3>{}};
  static_assert(std::is_same_v<decltype(predictor)::StepShape, Shape<2, 3>>);
  predictor(step(4));
  predictor.reset();
  for (int t = 0; t < 4; ++t) predictor(step(t));
  CHECK_ERROR(predictor(Numbers(6, NAN)), "NaN");
  CHECK_ERROR(predictor(Numbers(5)), "StepPredictor", "(2, 3)");
  CHECK_ERROR(predictor(Numbers(36)), "Batch<3>", "one time step");
  CHECK_GT(relative_error(copied(predictor(step(4))), expected), 1e-3);

  StepPredictor fork{predictor};
  CHECK_LE(relative_error(copied(predictor(step(5))), expected), 2e-6);
  CHECK_LE(relative_error(copied(fork(step(5))), expected), 2e-6);
}

BACKEND_TEST("a StepPredictor takes tokens, and gives each step's output") {
  const Twins twins{
      Sequential{Input<5>{}, Embedding<9, 4>{}, LSTM<6, ReturnSequences>{}, Dense<9>{}, Softmax{}},
      policies().back()};
  const Numbers tokens{3, 0, 8, 8, 1};
  StepPredictor predictor{twins.tested, Batch<1>{}};
  Numbers found;
  for (const double token : tokens) {
    for (const float value : predictor(token)) found.push_back(value);
  }
  CHECK_LE(relative_error(found, twins.expected(tokens)), 2e-6);
  CHECK_ERROR(predictor(9), "from 0 to 8");
}

BACKEND_TEST("what a temporary predicts outlives it") {
  const Model model{tiny, policies().back()};
  const Numbers inputs = noise("inputs", 6);
  const Numbers all = copied(model.predict(inputs).values);
  const auto second = model.predict(inputs)[1];
  const auto served = Predictor{model, Batch<2>{}}(inputs);
  Numbers first;
  for (const float value : model.predict(inputs)[0]) first.push_back(value);
  const auto part = model.predict(inputs)[1].first(2);
  CHECK_EQ(*std::ranges::max_element(model.predict(inputs)[0]), std::ranges::max(first));
  static_cast<void>(model.predict(noise("others", 6)));
  CHECK_EQ(copied(part), Numbers{all[5], all[6]});
  CHECK_EQ(first, Numbers{all.begin(), all.begin() + 5});
  CHECK_EQ(copied(second), Numbers{all.begin() + 5, all.end()});
  CHECK_LE(relative_error(copied(served), all), 1e-6);
}

BACKEND_TEST("a Predictor refuses a second thread while it is at work, and an output that has overflowed") {
  Model model{tiny, policies().back()};
  Predictor predictor{model, Batch<2>{}};
  const Numbers inputs = noise("inputs", 3);
  const Numbers expected = copied(predictor(inputs));
  // Reading these inputs lets another thread make its call in the middle of this one.
  const auto interrupted =
      inputs | std::views::transform([&](double value) {
        std::thread{[&] { CHECK_ERROR(predictor(Numbers(3)), "two threads", "copy"); }}.join();
        return value;
      });
  const auto results = predictor(interrupted);
  // Those that take turns leave each other's results alone, however many they are.
  std::thread{[&] {
    const auto second = predictor(Numbers(3));
    std::thread{[&] { CHECK_EQ(copied(predictor(inputs)), expected); }}.join();
    CHECK_EQ(copied(second), Numbers(5));
  }}.join();
  CHECK_EQ(copied(results), expected);

  model.set_weights(Weights<>{{"dense/kernel", {3, 5}, std::vector(15, 2.0F)}});
  CHECK_ERROR(model.predict(Numbers{1, 2, 3, 3e38, 0, 0}), "sample 1", "output is infinite");
}

TEST_CASE("layers that mix time steps are found") {
  constexpr auto refusal = []<class... Layers>(const Layers&...) {
    return detail::timeline<Sequential<Layers...>, Shape<8, 4>>.refusal;
  };
  static_assert(refusal(Dense<4>{}, BatchNorm{}, Dropout{}, LayerNorm{}, GELU{}, LSTM<4>{}, Flatten{}) == -1);
  static_assert(refusal(Dense<4>{}, Conv1D<4, Kernel<2>, Causal>{}, LSTM<4>{}) == 1);
  static_assert(refusal(Conv1D<4, Kernel<1>, Stride<2>>{}) == 0);
  static_assert(refusal(Bidirectional{LSTM<4>{}}) == 1);
  CHECK_EQ(refusal(LSTM<4, ReturnSequences>{}, Flatten{}), 1);
}

}  // namespace tenon::test
