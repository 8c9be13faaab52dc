#include <cmath>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "support/backend.hpp"
#include "support/session.hpp"
#include "tenon/data/pipeline/adaptors/batch.hpp"
#include "tenon/gradient_check.hpp"
#include "tenon/tenon.hpp"

// Every Trainer type takes seconds to compile, so each case covers a loss and an optimizer at once.

namespace tenon::test {

TEST_CASE("the element losses have the right gradients, and Keras's values") {
  CHECK(check_gradients(MeanAbsoluteError{}, Shape<2, 5>{}).passed);
  CHECK(check_gradients(Huber{.delta = 0.5F}, Shape<2, 9>{}).passed);
  CHECK(check_gradients(BinaryCrossEntropy{}, Shape<2, 5>{}).passed);

  const auto mean = [](const char* name, auto loss) {
    const Numbers y = noise("y", 40);
    const Numbers target = noise("target", 40);
    double total = 0;
    for (std::size_t i = 0; i < y.size(); ++i) total += loss.term(y[i], target[i])[0];
    return NamedTensor<double>{name, {}, {total / 40}};
  };
  check_against_keras("losses", {mean("absolute", MeanAbsoluteError{}), mean("huber", Huber{.delta = 0.5F})},
                      1e-6);
  CHECK_EQ(BinaryCrossEntropy{}.term(-200.0F, 1.0F)[0], 200);
  CHECK_ERROR(Huber{.delta = 0}.validate(), "delta");
}

TEST_CASE("scoring short rows in runs gives what scoring each row gives") {
  using Out = Shape<6, 3>;
  const Numbers y = noise("y", 2 * Out::size);
  const Numbers target = whole_noise("target", 2 * Out::size, 2);
  Reference<double>::Device device{{}};
  Reference<double>::Engine engine{device, nullptr};
  const BatchHeader batch{.samples = 2, .targets = 12};

  // Sample weights keep the rows apart.
  const auto scored = [&]<bool Apart, class Metrics>(std::bool_constant<Apart>, const Metrics& metrics) {
    const Numbers ones(12, 1);
    Numbers found(y.size());
    const View outputs{y.data(), 12, 3};
    const detail::ScoreRow<double, double, Huber, Metrics, detail::NoClassWeights> rows{
        {},
        metrics,
        {},
        &batch,
        outputs,
        outputs,
        {target.data(), 12, 3},
        {found.data(), 12, 3},
        Apart ? ones.data() : nullptr};
    StepState state;
    detail::score_batch<Out, Apart>(engine, &state, rows, [] {});
    for (int i = 0; i <= Metrics::size; ++i) found.push_back(state.scores[i]);
    return found;
  };
  const auto check = [&](const auto& metrics) {
    CHECK_LE(relative_error(scored(std::false_type{}, metrics), scored(std::true_type{}, metrics)), 1e-12);
  };
  check(detail::metrics_among(BinaryAccuracy{}));
  check(detail::metrics_among(BinaryAccuracy{}, Accuracy{}));
}

TEST_CASE("cross-entropy with a lane for each pixel gives what scoring each row gives") {
  const std::vector<std::int32_t> labels{2, 0, -1, 1, 1, 2};
  const Numbers weights = whole_noise("weights", 6, 4);
  Numbers y = noise("y", 18);
  y[7] = INFINITY;  // In the pixel that is ignored.
  Reference<double>::Device device{{}};
  Reference<double>::Engine engine{device, nullptr};
  const BatchHeader batch{.samples = 2, .targets = 5};

  const auto scored = [&]<class Out>(Out /*output*/, bool training) {
    Numbers found(y.size(), 1);
    const View<const double> logits{y.data(), 6, 3};
    const View<double> dy{training ? found.data() : nullptr, 6, 3};
    const detail::ScoreRow<double, std::int32_t, CrossEntropy<>, detail::MetricList<Accuracy>,
                           ClassWeights<3>>
        rows{{},
             {},
             ClassWeights{0.5, 1, 3},
             &batch,
             logits,
             logits,
             {labels.data(), 6, 1},
             dy,
             weights.data()};
    StepState state;
    detail::score_batch<Out, true>(engine, &state, rows, [] {});
    found.insert(found.end(), {state.scores[0], state.scores[1]});
    return found;
  };
  for (const bool training : {true, false})
    CHECK_LE(relative_error(scored(Shape<3, 3>{}, training), scored(Shape<3>{}, training)), 1e-12);
}

BACKEND_TEST("Dice and RMSprop follow Keras through separable and frozen layers, with eager updates") {
  const Sequential net{Input<6, 3>{}, SeparableConv1D<4, Kernel<2>>{}, Frozen{MultiHeadAttention<2, 3>{}},
                       LayerNorm{}, Sigmoid{}};
  check_training(
      "dice",
      session(net, policies().back(), Batch<6>{}, RMSprop{.learning_rate = 0.01}, Dice{}, EagerUpdates{}),
      Targets::one_hot);
}

BACKEND_TEST("binary cross-entropy, AdamW and sample weights follow Keras through attention") {
  Model model{Sequential{Input<4, 3>{}, MultiHeadAttention<2, 3>{}, Sigmoid{}}, policies().back()};
  model.set_weights(formula_weights(widened(model.weights())));
  Trainer trainer{model,
                  Batch<4>{},
                  AdamW{.learning_rate = 0.01, .weight_decay = 0.5F, .epsilon = 1e-3F},
                  BinaryCrossEntropy{},
                  BinaryAccuracy{},
                  SampleWeights{},
                  EagerUpdates{}};
  const Numbers x = noise("input", 36);
  const Numbers y = whole_noise("target", 36, 2);
  const Numbers for_samples{0.5, 0, 3};
  const Numbers for_steps = whole_noise("weights", 12, 4);

  const Tensors before = widened(model.weights());
  CHECK_ERROR(trainer.train_step(x, y, Numbers{1, 2}), "each of 3 samples", "(4,)", "2 values");
  CHECK_ERROR(trainer.train_step(x, y, Numbers{1, 2, -1}), "sample 2", "must not be -1");
  CHECK(widened(model.weights()) == before);

  trainer.train_step(x, y, for_samples);
  trainer.train_step(x, y, for_steps);
  Tensors found{{"loss", {}, {trainer.last_loss()}}};
  const Logs weighted = trainer.evaluate(std::vector{std::tuple{x, y, for_samples}});
  const auto rows = [](const Numbers& values) { return NdBuffer<double>{values, {3, 4, 3}}; };
  CHECK(trainer.evaluate(dataset(rows(x), rows(y), for_samples) | batch(3)).values == weighted.values);
  const Logs unweighted = trainer.evaluate(std::vector{std::pair{x, y}});
  found.push_back({"evaluations",
                   {3},
                   {weighted.values[0].second, unweighted.values[0].second, weighted.values[1].second}});
  append(found, widened(model.weights()), "");
  check_against_keras("sample_weights", found, 2e-5);
}

}  // namespace tenon::test
