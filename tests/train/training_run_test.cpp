#include "tenon/train/training_run.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <sstream>
#include <thread>

#include "support/backend.hpp"
#include "support/runs.hpp"
#include "support/tensors.hpp"
#include "tenon/reference.hpp"

namespace tenon::test {
namespace {

/// Not Resumable, and in a new order at each `begin`.
struct Reshuffled {
  std::vector<Point> data = points(14);
  std::minstd_rand generator{1};

  auto begin() {
    std::shuffle(data.begin(), data.end(), generator);
    return data.begin();
  }
  auto end() { return data.end(); }
};

/// Takes a checkpoint after each step, and has state of its own that changes the run.
struct Recorder {
  std::vector<Checkpoint> taken;
  int calls = 0;

  void on_step_end(TrainingRun& run) {
    if (++calls == 5) run.set_learning_rate(run.learning_rate() / 2);
    taken.push_back(run.checkpoint().copy());
  }
  void state(const Keeper& keep) { keep("calls", calls); }
};

template <class B>
struct Recorded : StatefulRun<B> {
  using StatefulRun<B>::StatefulRun;

  void fit(const FitOptions& options, const auto&... more) {
    history = this->trainer.fit(data, options, recorder, more..., Validation{points(6)},
                                ReduceLROnPlateau{.min_delta = 0.1, .patience = 2, .factor = 0.5},
                                EarlyStopping{.min_delta = 0.1, .patience = 3, .restore_best_weights = true});
  }

  Reshuffled data;
  Recorder recorder;
  History history;
};

void stop_halfway(TrainingRun& run) {
  if (2 * run.epoch() == run.options().epochs) run.stop();
}

/// Multiplies by `gain` on the way forward, and by `slope` on the way back.
struct Amplify {
  static constexpr std::string_view name = "amplify";
  float gain = 1;
  float slope = 1;

  static constexpr auto output(auto input) { return input; }
  void forward(auto pass, auto x, auto y) const {
    transform(pass.engine, detail::Scaled{gain}, y.view(), x.view());
  }
  void backward(auto pass, auto /*x*/, auto /*y*/, auto dy, auto dx) const {
    transform(pass.engine, detail::Scaled{slope}, dx.view(), dy.view());
  }
};

constexpr auto fragile_net(Amplify first = {}, Amplify second = {}) {
  return Sequential{
      Input<4>{}, Dense<4>{}, repeat<2>(Residual{Amplify{}}), Concat{first, Sequential{Dense<4>{}, second}},
      Dense<3>{}, Softmax{}};
}

/// Stands in for a GPU, whose failures the host sees many steps late, and counts the times that it is waited
/// for.
struct Late : Reference<> {
  static constexpr bool asynchronous = true;
  static inline int waits = 0;

  struct Device : Reference::Device {
    using Reference::Device::Device;
    void copy(void* to, const void* from, std::size_t bytes) override {
      ++waits;
      HostDevice::copy(to, from, bytes);
    }
  };
};

template <class B>
B policy() {
  if constexpr (std::is_same_v<B, Tested>) {
    return policies().back();
  } else {
    return {};
  }
}

template <class B, class... Options>
struct Fragile {
  explicit Fragile(Amplify first = {}, Amplify second = {}, const Options&... options)
      : model{fragile_net(first, second), policy<B>()}, trainer{model, {}, {}, {}, options...} {}

  /// "step 3 in dense", or nothing if training goes well.
  std::string failure(const std::vector<Point>& data) try {
    trainer.fit(data, {.log = nullptr, .shuffle = false});
    return "";
  } catch (const NonFinite& error) {
    for (const auto& tensor : model.weights()) {
      CHECK(std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); }));
    }
    CHECK(std::string{error.what()}.starts_with(detail::text("step ", error.step, ':')));
    CHECK_NE(std::string{error.what()}.find(error.layer), std::string::npos);
    return detail::text("step ", error.step, " in ", error.layer);
  }

  Model<decltype(fragile_net()), B> model;
  Trainer<decltype(model), 4, Adam, CrossEntropy<>, Options...> trainer;
};

}  // namespace

BACKEND_TEST("a run resumed after any step ends as the unbroken one does, bit for bit") {
  for (const std::int64_t steps_per_epoch : {0, 3}) {
    const FitOptions options{.epochs = 12, .steps_per_epoch = steps_per_epoch, .log = nullptr};
    Recorded<Tested> whole{policies().back()};
    whole.fit(options);
    // Both callbacks had their say.
    REQUIRE_LT(whole.history.epochs.size(), 12);
    REQUIRE_LT(whole.history["learning_rate"].back(), 0.02);

    for (const Checkpoint& checkpoint : whole.recorder.taken) {
      Recorded<Tested> resumed{policies().back()};
      resumed.fit(options, Resume{checkpoint});
      CHECK(resumed.model.weights() == whole.model.weights());
      CHECK(same_history(resumed.history, whole.history));
      CHECK_EQ(resumed.recorder.calls, whole.recorder.calls);
    }
  }
}

BACKEND_TEST("a checkpoint moves to another backend and back") {
  const FitOptions options{.epochs = 3, .log = nullptr};
  Recorded<Tested> whole{policies().back()};
  whole.fit(options);
  Recorded<Reference<double>> other;
  other.fit(options, Resume{whole.recorder.taken.at(2)});
  REQUIRE_EQ(other.recorder.taken.size(), 9);
  check_close(other.model.weights(), widened(whole.model.weights()), 1e-4);

  Recorded<Tested> back{policies().back()};
  back.fit(options, Resume{other.recorder.taken.at(3)});
  REQUIRE_EQ(back.recorder.taken.size(), 5);
  check_close(widened(back.model.weights()), widened(whole.model.weights()), 1e-4);
  CHECK_LE(relative_error(back.history["loss"], whole.history["loss"]), 1e-5);
}

BACKEND_TEST("a learning rate that the program has changed wins over the checkpoint's") {
  Recorded<Tested> first{policies().back()};
  first.fit({.epochs = 2, .log = nullptr});
  std::ostringstream log;
  Recorded<Tested> second{policies().back(), 0.001};
  second.fit({.epochs = 2, .log = &log}, Resume{first.recorder.taken.at(5)});
  CHECK_EQ(second.history["learning_rate"], Numbers{0.05, 0.001});
  CHECK_NE(log.str().find("in epoch 2 and step 6"), std::string::npos);
  CHECK_NE(log.str().find("learning rate has changed"), std::string::npos);
}

BACKEND_TEST("a checkpoint that does not fit is refused, and changes nothing") {
  Recorded<Tested> first{policies().back()};
  first.fit({.log = nullptr});
  StatefulRun<Tested> run{policies().back()};
  const auto before = run.model.weights();
  const auto restore = [&](const std::string& key, const SavedArray& replacement) {
    Checkpoint spoilt = first.recorder.taken.at(2);
    spoilt.arrays[key] = replacement;
    if (!replacement.open) spoilt.arrays.erase(key);
    run.trainer.restore(spoilt);
  };
  const auto words = [](const std::string& all) { return SavedArray::of({'u', 1}, {all.size()}, all); };
  CHECK_ERROR(run.trainer.restore(Fragile<Tested>{}.trainer.checkpoint().copy()), "different network",
              "has \"dense -> (4,), kernel (4, 4), bias (4,)\" where this program has \"dense -> (6,), "
              "kernel (4, 6)\"");
  CHECK_ERROR(restore("checkpoint/trainer/optimizer", words("Adadelta with 2 slots\n")), "Adadelta", "Adam");
  CHECK_ERROR(restore("checkpoint/trainer/metrics", words("loss\n")), "metrics", "accuracy");
  CHECK_ERROR(restore("checkpoint/trainer/steps", words("seven")), "steps", "int64");
  CHECK_ERROR(restore("checkpoint/slot_1/dense_1/bias", {}), "no array", "slot_1/dense_1/bias");
  CHECK_ERROR(restore("dense_1/bias", words("abc")), "dense_1/bias", "floats");
  CHECK(run.model.weights() == before);
  CHECK_EQ(run.trainer.steps(), 0);

  CHECK_ERROR(Recorded<Tested>{policies().back()}.fit({.epochs = 0, .log = nullptr},
                                                      Resume{first.recorder.taken.at(2)}),
              "reached epoch 1");
  Recorded<Tested> shorter{policies().back()};
  shorter.data.data.resize(5);
  CHECK_ERROR(shorter.fit({.log = nullptr}, Resume{first.recorder.taken.at(2)}), "ends before element 12");
}

BACKEND_TEST("BatchNorm's statistics fit the weights after a short run, and after fine-tuning at batch 2") {
  // Far from the statistics' starting values, with classes that lie well apart.
  std::vector<Point> data = points(160);
  for (auto& [input, label] : data) {
    input[static_cast<std::size_t>(label)] += 3;
    for (float& value : input) value = 0.1F * value + 2;
  }
  StatefulRun<Tested> first{policies().back(), 0.01};
  first.trainer.fit(data, {.epochs = 3, .log = nullptr});
  const double trained = first.trainer.evaluate(data)["accuracy"];

  StatefulRun<Tested> second{policies().back(), 1e-5};
  second.model.set_weights(first.model.weights());
  for (std::size_t n = 0; n < 20; n += 2) {
    std::vector<float> pair = data[n].input;
    pair.insert(pair.end(), data[n + 1].input.begin(), data[n + 1].input.end());
    second.trainer.train_step(pair, std::vector{data[n].label, data[n + 1].label});
    CHECK_GT(second.trainer.evaluate(data)["accuracy"], trained - 0.03);
  }

  first.trainer.recalibrate(data);
  CHECK_GT(trained, 0.9);
  CHECK_GT(trained, first.trainer.evaluate(data)["accuracy"] - 0.03);
}

BACKEND_TEST("after an epoch fit measures the statistics anew, unless the momentum is stated") {
  // Four batches are all measured, so the mean is that of recalibrate, however far the steps moved the
  // weights.
  const std::vector<Point> data = points(16);
  const auto gap = [&](BatchNorm<> norm) {
    StatefulRun<Tested> run{policies().back(), 0.5, norm};
    run.trainer.fit(data, {.log = nullptr});
    const auto mean = [&] { return widened(run.model.weights())[3].values; };
    const Numbers fitted = mean();
    run.trainer.recalibrate(data);
    return relative_error(fitted, mean());
  };
  CHECK_LT(gap({}), 1e-5);
  CHECK_GT(gap({.momentum = 0.99F}), 0.5);
}

BACKEND_TEST("a Trainer refuses to train weights that its Model has given up") {
  StatefulRun<Tested> run{policies().back()};
  const std::vector<Point> data = points(8);
  const Checkpoint before = run.trainer.checkpoint().copy();
  // Weights that are merely moved are still held.
  auto moved = std::move(run.model);
  run.model = std::move(moved);
  run.trainer.fit(data, {.log = nullptr});

  run.model = Model{stateful_net, policies().back(), Seed{2}};
  CHECK_ERROR(run.trainer.fit(data, {.log = nullptr}), "new Trainer");
  CHECK_ERROR(run.trainer.train_step(data[0].input, data[0].label), "new Trainer");
  CHECK_ERROR(run.trainer.evaluate(data), "new Trainer");
  CHECK_ERROR(run.trainer.restore(before), "new Trainer");

  std::optional replaced{Model{stateful_net, policies().back()}};
  decltype(run.trainer) trainer{*replaced, {}, {}, {}, {}, {}, {.rate = 0.1}};
  replaced.emplace(stateful_net, policies().back());
  CHECK_ERROR(trainer.fit(data, {.log = nullptr}), "new Trainer");
}

BACKEND_TEST("a plain function is a callback") {
  StatefulRun<Tested> run{policies().back()};
  CHECK_EQ(run.trainer.fit(points(4), {.epochs = 6, .log = nullptr}, stop_halfway).epochs.size(), 3);
}

BACKEND_TEST("a Trainer refuses a second thread, but not its own callbacks") {
  StatefulRun<Tested> run{policies().back()};
  const std::vector<Point> data = points(4);
  run.trainer.fit(
      data, {.log = nullptr}, Script{[&](TrainingRun& /*run*/) {
        run.trainer.evaluate(data);
        std::thread{[&] { CHECK_ERROR(run.trainer.fit(data, {.log = nullptr}), "two threads"); }}.join();
      }});
  CHECK_EQ(run.trainer.steps(), 1);
}

BACKEND_TEST("a checkpoint that was not copied cannot be read once its Trainer has moved on or gone") {
  StatefulRun<Tested> run{policies().back()};
  const Checkpoint stale = run.trainer.checkpoint();
  run.trainer.fit(points(8), {.log = nullptr});
  const auto trained = run.model.weights();
  CHECK_ERROR(run.trainer.restore(stale), "moved on", "copy()");
  const Checkpoint orphan = StatefulRun<Tested>{policies().back()}.trainer.checkpoint();
  CHECK_ERROR(run.trainer.restore(orphan), "destroyed");
  CHECK(run.model.weights() == trained);
}

BACKEND_TEST("a loss that is not finite names its step and the first layer that produced it") {
  std::vector<Point> data = points(200);
  data[9].input[0] = 1e30F;
  CHECK_EQ(Fragile<Tested>{{.gain = 1e10F}}.failure(data), "step 3 in amplify_2");
  CHECK_EQ(Fragile<Tested>{{}, {.gain = 1e10F}}.failure(data), "step 3 in amplify_3");

  Fragile<Tested> run{{.gain = 1e10F}};
  Fragile<Tested> clean{{.gain = 1e10F}};
  run.failure(data);
  CHECK_EQ(clean.failure({data.begin(), data.begin() + 8}), "");
  CHECK(run.model.weights() == clean.model.weights());
  CHECK_EQ(run.trainer.logs()["loss"], clean.trainer.logs()["loss"]);
}

BACKEND_TEST("a gradient that is not finite names its layer, and that step is never checkpointed") {
  const std::vector<Point> data = points(200);
  Fragile<Tested> run{{}, {.slope = INFINITY}};
  CHECK_EQ(run.failure(data), "step 1 in amplify_3");
  CHECK_ERROR(run.trainer.checkpoint(), "step 1", "only in part");
}

TEST_CASE("an asynchronous device is seldom waited for, and its failures are named all the same") {
  using Clipped = Fragile<Late, GlobalClipNorm>;
  std::vector<Point> data = points(4000);
  Clipped healthy{{}, {}, GlobalClipNorm{1}};
  Late::waits = 0;
  CHECK_EQ(healthy.failure(data), "");
  CHECK_LT(Late::waits, 20);

  // Global clipping carries this fault to every update.
  CHECK_EQ(Clipped{{.slope = NAN}, {}, GlobalClipNorm{1}}.failure(data), "step 1 in amplify_2");
  data[9].input[0] = 1e30F;
  CHECK_EQ(Clipped{{}, {.gain = 1e10F}, GlobalClipNorm{1}}.failure(data), "step 3 in amplify_3");
}

BACKEND_TEST("a profile lists each layer and gives a verdict, and changes no result") {
  const std::vector<Point> data = points(40);
  Fragile<Tested> plain;
  plain.failure(data);
  Fragile<Tested> run;
  std::ostringstream out;
  run.trainer.fit(data, {.log = nullptr, .shuffle = false}, Profile{.steps = 3, .out = &out});
  CHECK(run.model.weights() == plain.model.weights());

  const std::string report = out.str();
  INFO(report);
  std::size_t place = 0;
  for (const char* piece :
       {"Profile of 3 steps", "GFLOP/s", "\ndense ", "gemm", "\namplify ", "\nresidual ", "\namplify_1 ",
        "\nresidual_1 ", "\namplify_2 ", "\ndense_1 ", "\namplify_3 ", "\nconcatenate ", "\ndense_2 ",
        "\nloss ", "100.0%", "waiting for data", "\nVerdict: "}) {
    place = report.find(piece, place);
    REQUIRE_MESSAGE(place != std::string::npos, std::string{piece});
  }
}

}  // namespace tenon::test
