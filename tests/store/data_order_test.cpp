#include <doctest/doctest.h>

#include <algorithm>
#include <list>
#include <numeric>
#include <ranges>

#include "store/small_run.hpp"
#include "tenon/train/batches/data_reader.hpp"
#include "tenon/train/batches/targets.hpp"

// The order in which `fit` reads its data, and its place there across checkpoints.

namespace tenon::test {
namespace {

using Numbers = std::vector<int>;

Numbers counted(int first, int end) {
  Numbers all(static_cast<std::size_t>(end - first));
  std::iota(all.begin(), all.end(), first);
  return all;
}

Numbers sorted(Numbers values) {
  std::ranges::sort(values);
  return values;
}

/// For elements that have no target.
struct AsInputs {
  void operator()(const auto& element, const auto& visit) const { visit(element, 0, detail::Unweighted{}); }
};

/// Two passes as `fit` would make them.
template <class Data>
std::pair<Numbers, Numbers> two_passes(Data data) {
  std::uint64_t passes = 0;
  std::optional<Random> shuffle;
  if (detail::layout_of(data).order == detail::Order::random_access) shuffle = Random{Seed{1}};
  detail::DataReader reader{std::make_unique<detail::DatasetOf<Data&, AsInputs>>(data), passes};
  const auto pass = [&] {
    Numbers seen;
    const auto note = [&](Index /*i*/, double number) { seen.push_back(static_cast<int>(number)); };
    while (reader.next(shuffle, [&](const detail::AnyElement& element) {
      detail::each_value(element.input, 0, element.input.size, note);
    })) {
    }
    return seen;
  };
  return {pass(), pass()};
}

void check_shuffled(const std::pair<Numbers, Numbers>& passes, const Numbers& members) {
  CHECK_NE(passes.first, members);
  CHECK_NE(passes.first, passes.second);
  CHECK_EQ(sorted(passes.first), members);
  CHECK_EQ(sorted(passes.second), members);
}

using Batches = decltype(points(1) | batch(1));
Batches in_batches(std::size_t size, std::size_t samples = 14) { return points(samples) | batch(size); }

/// A checkpoint after each step.
struct Recorded : Run {
  History fit(Batches& data, const FitOptions& options, const auto&... more) {
    const Script record{[this](TrainingRun& run) { taken.push_back(run.checkpoint().copy()); }};
    return trainer.fit(data, options, more..., record);
  }

  std::vector<Checkpoint> taken;
};

}  // namespace

TEST_CASE("fit shuffles at the source: after a split, and beneath batch, prefetch and views") {
  const Numbers all = counted(0, 24);
  const auto same = [](int number) { return number; };
  check_shuffled(two_passes(all), all);
  check_shuffled(two_passes((all | tail_split(0.25)).train), counted(0, 18));
  check_shuffled(two_passes(dataset(dataset(all) | std::views::transform(same))), all);
  check_shuffled(two_passes(all | map(same)), all);
  check_shuffled(two_passes(all | repeat() | take(24)), all);

  const auto batched = two_passes(all | batch(4) | prefetch(1_KiB));
  CHECK(batched == two_passes(all));
}

TEST_CASE("fit leaves alone what has its own shuffle, or relies on its order") {
  const Numbers all = counted(0, 24);
  auto own = all | shuffle(Seed{7});
  Numbers expected;
  for (const int number : own) expected.push_back(number);
  CHECK_EQ(two_passes(own).first, expected);
  CHECK_EQ(two_passes(all | batch(4) | take(2)).second, counted(0, 8));
  CHECK_EQ(two_passes(all | repeat() | take(8)).second, counted(0, 8));
  CHECK_EQ(two_passes(all |
                      map([previous = 0](int number) mutable { return std::exchange(previous, number + 1); }))
               .first,
           all);
  CHECK_EQ(two_passes(dataset(all) | std::views::take(8)).second, counted(0, 8));
  const auto held_out = two_passes((all | batch(4) | random_split(0.5, Seed{1})).held_out);
  CHECK_EQ(held_out.first, held_out.second);
}

TEST_CASE("fit(x, y) reads each value of an xtensor expression once, however many the epochs") {
  const xt::xarray<float> x = xt::ones<float>({40, 4});
  const xt::xarray<int> y = xt::zeros<int>({40, 1});
  int reads = 0;
  const auto counted_x = xt::make_lambda_xfunction([&](float value) { return ++reads, value; }, x);
  Run run;
  run.trainer.fit(counted_x, y, {.epochs = 2, .log = nullptr});
  CHECK_EQ(reads, 160);
  CHECK_EQ(run.trainer.steps(), 20);
}

TEST_CASE("samples in class order train as well as mixed ones, and the log names the order") {
  std::vector<Point> data = points(300);
  std::ranges::sort(data, {}, &Point::label);
  const auto fit = [&](auto& range, std::optional<bool> shuffle, const char* announced) {
    Small run;
    run.trainer.fit(range, {.epochs = 2, .log = &run.log, .shuffle = shuffle});
    CHECK(run.logged(announced));
    return run.trainer.evaluate(data)["accuracy"];
  };
  // The best possible is about 0.63.
  CHECK_GT(fit(data, {}, "shuffled for each epoch"), 0.55);
  CHECK_LT(fit(data, false, "in the order given, since shuffle is false"), 0.45);
  std::list<Point> stream{data.begin(), data.end()};
  CHECK_LT(fit(stream, {}, "no random access"), 0.45);
  CHECK_REFUSED("cannot shuffle", fit(stream, true, ""));

  data[123].label = 7;
  CHECK_REFUSED("sample 123: label 7", fit(data, {}, ""));
}

TEST_CASE("evaluating the training pipeline disturbs neither the run nor its checkpoints") {
  const FitOptions options{.epochs = 4, .steps_per_epoch = 3, .log = nullptr};
  Batches data = in_batches(4);
  Recorded undisturbed;
  undisturbed.fit(data, options);

  Recorded whole;
  const Script evaluate{[&](TrainingRun& /*run*/) { whole.trainer.evaluate(data); }};
  whole.fit(data, options, evaluate, Validation{data});
  CHECK(whole.model.weights() == undisturbed.model.weights());
  for (const Checkpoint& checkpoint : whole.taken) {
    Recorded resumed;
    resumed.fit(data, options, Resume{checkpoint});
    CHECK(resumed.model.weights() == whole.model.weights());
  }
}

TEST_CASE("a run resumes in mid-epoch with another batch size, but not in another order") {
  Batches fours = in_batches(4);
  Batches threes = in_batches(3);
  Recorded first;
  first.fit(fours, {.log = nullptr});
  const Resume halfway{first.taken.at(1)};

  Recorded resumed;
  resumed.fit(threes, {.log = nullptr}, halfway);
  // Eight samples were done, and six are left.
  CHECK_EQ(resumed.trainer.steps(), 4);
  std::int64_t samples = 0;
  Keeper::restoring(resumed.taken.back(), "run")("epoch_samples", samples);
  CHECK_EQ(samples, 14);

  CHECK_REFUSED("a pass that fit shuffled",
                Recorded{}.fit(fours, {.log = nullptr, .shuffle = false}, halfway));
  Batches more = in_batches(4, 15);
  CHECK_REFUSED("14 elements, but this one has 15", Recorded{}.fit(more, {.log = nullptr}, halfway));
  CHECK_NE(detail::layout_of(fours | shuffle(Seed{1}, 1_MiB)).counted_batch,
           detail::layout_of(threes | shuffle(Seed{1}, 1_MiB)).counted_batch);
}

TEST_CASE("a checkpoint of version 1 resumes with another batch size too") {
  const Resume old{read_checkpoint(Path{TENON_FIXTURES} / "runs/pipeline_checkpoint_v1.npz")};
  const auto fit = [&](std::size_t samples) {
    return Run{}.trainer.fit(points(samples) | shuffle(Seed{1}) | batch(2), {.epochs = 3, .log = nullptr},
                             old);
  };
  CHECK_EQ(fit(14).epochs.size(), 3);
  CHECK_REFUSED("a data set of 4 elements", fit(20));
}

}  // namespace tenon::test
