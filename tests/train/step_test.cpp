#include <algorithm>
#include <cmath>

#include "support/backend.hpp"
#include "support/session.hpp"
#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

// Whole steps of a small convolutional network, in both gradient modes.

namespace tenon::test {
namespace {

template <class Gradients, class B>
std::unique_ptr<Session> small_cnn(const B& policy, float dropout = 0, double rate = 0.01) {
  const Sequential net{
      Input<14, 14, 2>{}, Conv2D<3, Kernel<3>>{}, MaxPool2D<2>{}, ReLU{},     Dropout{dropout},
      Flatten{},          Dense<300>{},           ReLU{},         Dense<4>{}, Softmax{}};
  return session(net, policy, Batch<6>{}, Adam{.learning_rate = rate, .epsilon = 1e-4F}, CrossEntropy{},
                 Accuracy{}, Gradients{});
}

void for_both_modes(void (*check)(Session&), double rate = 0.01) {
  check(*small_cnn<EagerUpdates>(policies().back(), 0, rate));
  check(*small_cnn<RetainGradients>(policies().back(), 0, rate));
}

void fill(Tensors& weights, std::string_view name, double value) {
  std::ranges::fill(std::ranges::find(weights, name, &NamedTensor<double>::name)->values, value);
}

}  // namespace

BACKEND_TEST("a convolutional network follows Keras") {
  check_training("cnn", small_cnn<RetainGradients>(Reference<double>{}), Targets::labels);
  for (const Tested& policy : policies()) {
    check_training("cnn", small_cnn<RetainGradients>(policy), Targets::labels);
    check_training("cnn", small_cnn<EagerUpdates>(policy), Targets::labels);
  }
}

BACKEND_TEST("eager and retained updates agree, and agree with Reference, dropout included") {
  const Tensors retained = train(*small_cnn<RetainGradients>(policies().back(), 0.3F), Targets::labels);
  check_close(train(*small_cnn<EagerUpdates>(policies().back(), 0.3F), Targets::labels), retained, 1e-5);
  check_close(retained, train(*small_cnn<RetainGradients>(Reference<double>{}, 0.3F), Targets::labels), 1e-4);
}

BACKEND_TEST("a run repeats bit for bit") {
  for (const Tested& policy : policies()) {
    const auto run = [&] { return train(*small_cnn<EagerUpdates>(policy, 0.3F), Targets::labels, 20); };
    CHECK(run() == run());
  }
}

BACKEND_TEST("each step has its own dropout mask, and evaluation has none") {
  const auto run = small_cnn<EagerUpdates>(policies().back(), 0.5F, /*rate=*/0);
  const Examples batch = examples(*run, "0", 6, Targets::labels);
  Numbers losses;
  for (int step = 0; step < 20; ++step) losses.push_back(run->step(batch)["loss"]);
  std::ranges::sort(losses);
  CHECK(std::ranges::adjacent_find(losses) == losses.end());
  CHECK_EQ(run->evaluate(batch)["loss"], small_cnn<EagerUpdates>(policies().back())->evaluate(batch)["loss"]);
}

BACKEND_TEST("a loss that is not finite changes no weight, and leaves the optimizer as it was") {
  for_both_modes([](Session& run) {
    const Tensors sound = run.weights();
    Tensors huge = sound;
    fill(huge, "dense/kernel", 1e30);
    fill(huge, "dense_1/kernel", 1e30);
    run.set_weights(huge);
    huge = run.weights();
    CHECK_ERROR(run.step(examples(run, "0", 6, Targets::labels)), "step 1", "the loss is",
                "changed no weight");
    CHECK(run.weights() == huge);

    run.set_weights(sound);
    check_against_keras("cnn", train(run, Targets::labels), 1e-4);
  });
}

BACKEND_TEST("an update that is not finite is reported by name, and every weight stays finite") {
  for_both_modes([](Session& run) {
    // The loss is finite, but the square of the last kernel's gradient is not.
    Tensors weights = run.weights();
    fill(weights, "dense/bias", 1e25);
    run.set_weights(weights);
    CHECK_ERROR(run.step(examples(run, "0", 6, Targets::labels)), "step 1", "dense_1/kernel", "not finite");
    for (const auto& tensor : run.weights()) {
      CHECK(std::ranges::all_of(tensor.values, [](double value) { return std::isfinite(value); }));
    }
  });
}

}  // namespace tenon::test
