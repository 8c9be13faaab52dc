#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <sstream>
#include <thread>

#include "mpi/support.hpp"
#include "tenon/callbacks/model_checkpoint.hpp"

namespace tenon::test {
namespace {

using doctest::Approx;
using doctest::Contains;

constexpr Cpu cpu{.threads = 1};
constexpr DataParallel tiny_buckets{.bucket_bytes = 100};

bool is_last_rank() { return this_rank() + 1 == rank_count(); }

/// Branches, so that gradients are not finished in their buffer's order.
constexpr Sequential plain_net{Input<6>{},
                               Dense<8>{.kernel_penalty = {.l2 = 0.01F}},
                               ActivityPenalty{.l2 = 0.001F},
                               Concat{Dense<8>{}, Dense<8>{}},
                               Tanh{},
                               Dense<3>{},
                               Softmax{}};

auto plain_trainer(auto& model, auto processes) {
  return Trainer{model,
                 Batch<4>{},
                 MomentumSGD{.learning_rate = 0.1, .momentum = 0.9F},
                 CrossEntropy{.ignore_label = 7},
                 Accuracy{},
                 MeanIoU{},
                 GlobalClipNorm{0.5},
                 Accumulate{},
                 processes};
}

/// Trains on `shared` with all ranks, and on `combined` alone. Only rank 0 starts from the right weights.
void check_like_one_process(auto&& shared, auto&& combined, int epochs) {
  LabelledPoints held_out = labelled_points(2 * 4 * rank_count() + 1, 2);
  Model alone{plain_net, cpu, Seed{1}};
  auto reference = plain_trainer(alone, OneProcess{});
  const Logs expected = reference.fit(combined, silently(epochs)).epochs.back();
  const Logs expected_held_out = reference.evaluate(held_out | batch(4 * rank_count()));

  Model model{plain_net, cpu, Seed{1 + this_rank()}};
  auto trainer = plain_trainer(model, tiny_buckets);
  const Logs found = trainer.fit(shared, silently(epochs), Validation{held_out}).epochs.back();

  const double difference = relative_difference(model.weights(), alone.weights());
  INFO("relative difference ", difference);
  CHECK(trainer.steps() == 20);
  CHECK(reference.steps() == 20);
  CHECK(difference < 1e-5);
  CHECK(same_on_all_ranks(weight_bits(model)));
  CHECK(found.confusion.counts == expected.confusion.counts);
  for (const auto& [name, value] : expected.values) {
    CHECK(found[name] == Approx(value).epsilon(1e-5));
    CHECK(found["val_" + name] == Approx(expected_held_out[name]).epsilon(1e-5));
  }
}

/// BatchNorm comes first, so that its statistics follow from the data alone.
struct Noisy {
  static constexpr Sequential net{
      Input<6>{}, BatchNorm<>{.momentum = 0.5F}, Dense<8>{}, Dropout{}, Dense<3>{}, Softmax{}};

  Model<std::remove_const_t<decltype(net)>, Cpu> model{net, cpu, Seed{1}};
  Trainer<decltype(model), 4, Adam, decltype(CrossEntropy{}), DataParallel> trainer{model, {}, {}, {}, {}};

  [[nodiscard]] std::vector<float> moving_mean() const { return model.weights()[2].values; }
};

struct AfterSteps {
  std::function<void(TrainingRun&)> act;

  void on_step_end(TrainingRun& run) const { act(run); }
};

AfterSteps on_last_rank(std::int64_t step, const std::function<void(TrainingRun&)>& act) {
  return {[=](TrainingRun& run) {
    if (is_last_rank() && run.steps() == step) act(run);
  }};
}

/// Within the working folder. Only rank 0 touches it.
std::filesystem::path fresh_folder(const std::string& name) {
  const std::filesystem::path folder = detail::text(name, '-', rank_count());
  if (this_rank() == 0) remove_all(folder);
  return folder;
}

auto shuffled() { return labelled_points(61) | shuffle(Seed{3}); }
/// Rank 0's share ends long before the others'.
auto own_share() {
  return Sharded{labelled_points(6 + 21 * this_rank(), 5 + this_rank()) | shuffle(Seed{3})};
}

void train_with_checkpoints(Noisy& noisy, auto data, const std::filesystem::path& folder, AfterSteps event) {
  noisy.trainer.fit(data, silently(12), event,
                    ModelCheckpoint{.folder = folder, .resume = true, .every_steps = 5, .on_signal = true});
}

void check_resumes(auto make_data, const std::filesystem::path& folder) {
  Noisy unbroken;
  train_with_checkpoints(unbroken, make_data(), fresh_folder("unbroken"), on_last_rank(0, {}));
  Noisy resumed;
  std::int64_t steps = 0;
  train_with_checkpoints(resumed, make_data(), folder, {[&](TrainingRun& /*run*/) { ++steps; }});
  CHECK(steps > 0);
  CHECK(steps < unbroken.trainer.steps());
  CHECK(weight_bits(resumed.model) == weight_bits(unbroken.model));
  CHECK(same_on_all_ranks(weight_bits(resumed.model)));
}

}  // namespace

TEST_CASE("samples are dealt out, and the last step of an epoch leaves ranks short or empty") {
  for (const std::size_t extra : {std::size_t{1}, rank_count() + 1}) {
    LabelledPoints data = labelled_points(4 * 4 * rank_count() + extra);
    data[2].second = data[5].second = 7;
    check_like_one_process(data | shuffle(Seed{1}), data | shuffle(Seed{1}) | batch(4 * rank_count()), 4);
  }
}

TEST_CASE("batches are dealt out, and each may be accumulated") {
  const LabelledPoints data = labelled_points(4 * 7 * rank_count() + 5);
  check_like_one_process(data | shuffle(Seed{1}) | batch(7),
                         data | shuffle(Seed{1}) | batch(7 * rank_count()), 4);
}

TEST_CASE("a data set may be smaller than the job") {
  const LabelledPoints data = labelled_points(1);
  check_like_one_process(data | shuffle(Seed{1}), data | shuffle(Seed{1}) | batch(4), 20);
}

TEST_CASE("Sharded data is not dealt out again") {
  const LabelledPoints data = labelled_points(4 * 4 * rank_count() + 1);
  check_like_one_process(Sharded{data | shuffle(Seed{1}) | shard(this_rank(), rank_count())},
                         data | shuffle(Seed{1}) | batch(4 * rank_count()), 4);
}

TEST_CASE("a loss that pools the batch pools it over the ranks") {
  constexpr Sequential net{Input<6>{}, Dense<1>{}, Sigmoid{}};
  LabelledPoints data = labelled_points(4 * rank_count() + 1);
  for (auto& [input, label] : data) label = label == 2 ? 0 : 1;
  Model alone{net, cpu};
  Trainer{alone, Batch<12>{}, SGD{1}, Dice{}}.fit(data | batch(4 * rank_count()), silently(10));
  Model model{net, cpu};
  Trainer{model, Batch<4>{}, SGD{1}, Dice{}, DataParallel{}}.fit(data, silently(10));
  CHECK(relative_difference(model.weights(), alone.weights()) < 1e-5);
}

TEST_CASE("fit(x, y) deals the arrays' samples out as it does pairs") {
  const LabelledPoints pairs = labelled_points(8 * rank_count() + 1);
  std::vector<float> x;
  std::vector<int> y;
  for (const auto& [input, label] : pairs) x.insert(x.end(), input.begin(), input.end()), y.push_back(label);
  Model expected{plain_net, cpu};
  plain_trainer(expected, tiny_buckets).fit(pairs, {.epochs = 2, .log = nullptr});
  Model model{plain_net, cpu};
  plain_trainer(model, tiny_buckets).fit(x, y, {.epochs = 2, .log = nullptr});
  CHECK(weight_bits(model) == weight_bits(expected));
}

TEST_CASE("a bucket leaves once it and all after it are complete") {
  struct Recorder {
    std::vector<std::pair<const float*, Index>> started;
    void start_sum(const float* first, Index count) { started.emplace_back(first, count); }
    static void nudge() {}
    static void finish() {}
  } link;
  const detail::Inventory inventory{Sequential{Input<16>{}, Dense<16>{}, Dense<16>{}, Dense<16>{}},
                                    Shape<16>{}};
  constexpr Index layer = 16 * 16 + 16;
  std::vector<float> gradient(3 * layer);
  detail::Buckets<float, Recorder> buckets{link, inventory.weights, gradient, 200};
  buckets.open();
  buckets.complete(&inventory.weights[2], 2);
  CHECK(link.started.empty());
  buckets.complete(&inventory.weights[4], 2);
  CHECK(link.started.size() == 2);
  buckets.finish();
  const float* const first = gradient.data();
  CHECK(link.started ==
        decltype(link.started){
            {first + 616, 200}, {first + 416, 200}, {first + 216, 200}, {first + 16, 200}, {first, 16}});
}

TEST_CASE("a rank makes only its own elements, and the first") {
  std::atomic<std::size_t> made = 0;
  const auto count = [&](const LabelledPoints::value_type& point) { return ++made, point; };
  Noisy{}.trainer.evaluate(labelled_points(16 * rank_count()) | map(count, Workers{2}) | prefetch(1_MiB));
  CHECK(made == (this_rank() == 0 ? 16 : 17));
}

TEST_CASE("data that would be dropped or repeated is refused") {
  if (rank_count() == 1) return;
  Noisy noisy;
  CHECK(Contains{"write Sharded{data}"} ==
        failure_of([&] { noisy.trainer.evaluate(labelled_points(9, this_rank())); }).c_str());
  CHECK(Contains{"leave out Sharded"} ==
        failure_of([&] { noisy.trainer.evaluate(Sharded{labelled_points(9)}); }).c_str());
}

TEST_CASE("moving statistics are means over all the ranks' samples") {
  const LabelledPoints data = labelled_points(4 * rank_count() - 1);
  Noisy noisy;
  noisy.trainer.fit(data, silently(1));
  const std::vector<float> after_a_step = noisy.moving_mean();
  CHECK(same_on_all_ranks(weight_bits(noisy.model)));

  const LabelledPoints more = labelled_points(8 * rank_count() + 1, 2);
  noisy.trainer.recalibrate(more);
  CHECK(same_on_all_ranks(weight_bits(noisy.model)));
  const auto mean = [](const LabelledPoints& of, std::size_t channel) {
    double sum = 0;
    for (const auto& [input, label] : of) sum += input[channel];
    return sum / static_cast<double>(of.size());
  };
  for (std::size_t channel = 0; channel < 6; ++channel) {
    CHECK(after_a_step[channel] == Approx(0.5 * mean(data, channel)).epsilon(1e-6));
    CHECK(noisy.moving_mean()[channel] == Approx(mean(more, channel)).epsilon(1e-6));
  }
}

TEST_CASE("each rank drops other values") {
  // With one sample on every rank, a unit's gradient is zero only if all of them drop it.
  Noisy noisy;
  const auto [input, label] = labelled_points(1).front();
  double dropped = 0;
  constexpr int steps = 200;
  for (int step = 0; step < steps; ++step) {
    noisy.trainer.train_step(input, label);
    dropped += static_cast<double>(std::ranges::count(noisy.trainer.gradients()[3].values, 0.0F));
  }
  CHECK(std::abs(dropped / (8 * steps) - std::pow(0.5, mpi::ranks())) < 0.05);
}

TEST_CASE("what one rank's callback decides holds for all, and only rank 0 prints") {
  Noisy noisy;
  std::ostringstream log;
  noisy.trainer.fit(shuffled(), {.epochs = 9, .log = &log},
                    on_last_rank(2, [](TrainingRun& run) { run.set_learning_rate(0.25); }),
                    on_last_rank(7, [](TrainingRun& run) { run.stop(); }));
  CHECK(noisy.trainer.steps() == 7);
  CHECK(noisy.trainer.learning_rate() == 0.25);
  CHECK(same_on_all_ranks(weight_bits(noisy.model)));
  CHECK(log.str().empty() == (this_rank() > 0));
}

TEST_CASE("one rank's exception reaches all, with its rank and cause") {
  Noisy noisy;
  LabelledPoints data = labelled_points(8 * rank_count());
  data.back().second = 9;
  const std::string message = failure_of([&] { noisy.trainer.evaluate(data); });
  CHECK(Contains{"label 9 is not one of the 3 classes"} == message.c_str());
  CHECK(message.starts_with(detail::text("rank ", rank_count() - 1, " of ", rank_count())) ==
        !is_last_rank());
}

TEST_CASE("one rank's overflow stops the step on all") {
  Model model{plain_net, cpu};
  LabelledPoints data = labelled_points(4 * rank_count());
  data.back().first.fill(1e30F);
  const std::string before = weight_bits(model);
  CHECK_THROWS_AS(plain_trainer(model, tiny_buckets).fit(data, silently(1)), NonFinite);
  CHECK(weight_bits(model) == before);
}

TEST_CASE("ranks that make different calls are told so") {
  if (rank_count() == 1) return;
  Noisy noisy;
  const LabelledPoints data = labelled_points(9);
  const std::string message = failure_of([&] {
    is_last_rank() ? noisy.trainer.train_step(data[0].first, 0) : void(noisy.trainer.evaluate(data));
  });
  CHECK(Contains{"out of step: rank 0 is starting a pass"} == message.c_str());
}

TEST_CASE("a signal to one rank saves the run, which resumes exactly") {
  const auto check = [](auto make_data) {
    const auto folder = fresh_folder("signalled");
    Noisy noisy;
    const AfterSteps signal = on_last_rank(10, [](TrainingRun& /*run*/) { std::raise(SIGTERM); });
    CHECK_THROWS_AS(train_with_checkpoints(noisy, make_data(), folder, signal), Interrupted);
    CHECK(noisy.trainer.steps() == 10);
    check_resumes(make_data, folder);
  };
  check(shuffled);
  check(own_share);
}

// Each of these is a job of its own: see CMakeLists.txt.
TEST_SUITE("jobs") {
  TEST_CASE("killed") {
    const AfterSteps kill = on_last_rank(13, [](TrainingRun& /*run*/) { std::raise(SIGKILL); });
    Noisy noisy;
    Noisy sharded;
    const AfterSteps stop = on_last_rank(3, [](TrainingRun& run) { run.stop(); });
    sharded.trainer.fit(own_share(), {.steps_per_epoch = 9, .log = nullptr}, stop,
                        ModelCheckpoint{fresh_folder("sharded")});
    train_with_checkpoints(noisy, shuffled(), fresh_folder("killed"), kill);
  }

  TEST_CASE("resized") {
    // Two ranks saved after step 10, which is 16 samples into the second epoch of 8 steps.
    const auto folder = fresh_folder("resized");
    if (this_rank() == 0) std::filesystem::copy("killed-2", folder);
    Noisy noisy;
    std::int64_t steps = 0;
    noisy.trainer.fit(shuffled(), silently(2), ModelCheckpoint{.folder = folder, .resume = true},
                      AfterSteps{[&](TrainingRun& /*run*/) { ++steps; }});
    CHECK(steps == static_cast<std::int64_t>(std::ceil((61 - 16) / (4.0 * mpi::ranks()))));
    double samples = 0;
    Keeper::restoring(noisy.trainer.checkpoint(), "trainer")("samples", samples);
    CHECK(samples == 61);

    const std::string refusal =
        failure_of([] { Noisy{}.trainer.fit(own_share(), silently(2), ModelCheckpoint{"sharded-2", true}); });
    CHECK(Contains{"it stands within a data set of 33 elements"} == refusal.c_str());
  }

  TEST_CASE("resumed") { check_resumes(shuffled, "killed-2"); }

  TEST_CASE("unanswered") {
    Noisy{}.trainer.fit(shuffled(), silently(1), [](TrainingRun& /*run*/) {
      if (is_last_rank()) throw Error{"out of luck"};
      std::this_thread::sleep_for(std::chrono::minutes{2});
    });
  }

  TEST_CASE("deserted") {
    if (!is_last_rank()) Noisy{};
  }
}

}  // namespace tenon::test
