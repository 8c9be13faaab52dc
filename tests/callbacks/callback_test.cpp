#include "tenon/train/callback.hpp"

#include <cmath>
#include <fstream>
#include <string>

#include "support/tensors.hpp"
#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

struct Brightness {
  static constexpr std::string_view name = "brightness";

  template <class Row, class T>
  T operator()(Row row, View<const T> /*y*/, View<const T> target) const {
    return target(row.index, 0);
  }
};

/// A run whose validation loss follows a script. Its input is 0, so its one weight can hold the epoch's
/// number.
struct Scripted {
  using Data = std::vector<std::pair<std::vector<double>, std::vector<double>>>;

  void on_epoch_begin(TrainingRun& run) {
    held_out[0].second = {std::sqrt(losses.at(run.epoch() - 1))};
    model.set_weights(Tensors{{"dense/kernel", {1, 1}, {static_cast<double>(run.epoch())}}});
  }

  History fit(auto&&... callbacks) {
    return trainer.fit(data, {.epochs = static_cast<int>(losses.size()), .log = nullptr}, callbacks...,
                       Validation{held_out}, *this);
  }

  Numbers losses;
  Data data{3, {{0}, {0}}};
  Data held_out{{{0}, {0}}};
  Model<Sequential<Input<1>, Dense<1, NoBias>>, Reference<double>> model{{}, {}};
  Trainer<decltype(model), 1, SGD, MeanSquaredError, Brightness> trainer{
      model, {}, {.learning_rate = 1}, {}, {}};
};

struct Diary {
  std::string entries;
  std::int64_t last_step = 0;

  void on_train_begin(TrainingRun& /*run*/) { entries += '<'; }
  void on_epoch_begin(const TrainingRun& run) { entries += detail::text(run.epoch(), '('); }
  void on_step_end(auto& run) {
    entries += detail::text(run.steps());
    if (run.steps() == last_step) run.stop();
  }
  void on_epoch_end(TrainingRun& run) { entries += detail::text(')', run.logs()["val_loss"]); }
  void on_train_end(TrainingRun& /*run*/) { entries += '>'; }
};

struct Misspelt {
  void on_epoch_ends(TrainingRun& run);
};
static_assert(Callback<Diary> && Callback<History> && Callback<EarlyStopping> && !Callback<Misspelt>);

}  // namespace

TEST_CASE("EarlyStopping and ReduceLROnPlateau decide as Keras's do") {
  std::ifstream file{TENON_FIXTURES "/runs/callbacks.txt"};
  const auto numbers = [&](std::size_t count) {
    Numbers read(count);
    for (double& number : read) file >> number;
    return read;
  };
  int cases = 0;
  double min_delta = 0;
  double min_lr = 0;
  for (int patience = 0, start = 0, cooldown = 0;
       file >> min_delta >> patience >> start >> cooldown >> min_lr; ++cases) {
    CAPTURE(cases);
    Scripted stopped{numbers(12)};
    const History history = stopped.fit(EarlyStopping{.min_delta = min_delta,
                                                      .patience = patience,
                                                      .start_from_epoch = start,
                                                      .restore_best_weights = true});
    CHECK_EQ(Numbers{static_cast<double>(history.epochs.size()), stopped.model.weights()[0].values[0]},
             numbers(2));

    const ReduceLROnPlateau plateau{
        .min_delta = min_delta, .patience = patience, .factor = 0.5, .cooldown = cooldown, .min_lr = min_lr};
    CHECK_LE(relative_error(Scripted{stopped.losses}.fit(plateau)["learning_rate"], numbers(12)), 1e-7);
  }
  CHECK_EQ(cases, 40);
}

TEST_CASE("a callback that cannot work is refused before the first step") {
  Scripted run{{9, 4, 16, 1}};
  CHECK_ERROR(run.fit(EarlyStopping{.monitor = "val_acc"}), "EarlyStopping", "\"val_acc\"",
              "val_loss, val_brightness");
  CHECK_ERROR(run.trainer.fit(run.data, {}, ReduceLROnPlateau{}), "ReduceLROnPlateau",
              "Give fit a Validation");
  CHECK_ERROR(run.fit(EarlyStopping{.monitor = "val_brightness"}), "rise or fall", ".goal");
  CHECK_ERROR(run.fit(EarlyStopping{.patience = -1}), "patience", "-1");
  CHECK_ERROR(run.fit(ReduceLROnPlateau{.factor = 1}), "factor");
  CHECK_EQ(run.trainer.steps(), 0);

  CHECK_EQ(run.fit(EarlyStopping{.monitor = "val_brightness", .goal = Goal::maximum}).epochs.size(), 2);
  CHECK_EQ(run.fit(EarlyStopping{.monitor = "val_brightness", .goal = Goal::minimum}).epochs.size(), 3);
}

TEST_CASE("a struct sees each event in order, and a function each epoch's end") {
  Diary diary{.entries = "", .last_step = 5};
  Numbers seen;
  Scripted{{9, 4, 1}}.fit(diary, [&](TrainingRun& run) { seen.push_back(run.logs()["val_loss"]); });
  CHECK_EQ(diary.entries, "<1(123)92(45)4>");
  CHECK_EQ(seen, Numbers{9, 4});
}

TEST_CASE("a History given as a callback outlives an exception") {
  History history;
  const auto give_up = [](auto& run) {
    if (run.epoch() == 2) throw Error{"enough"};
  };
  CHECK_ERROR((Scripted{{9, 4, 1}}.fit(history, give_up)), "enough");
  CHECK_EQ(history["val_loss"], Numbers{9, 4});
}

}  // namespace tenon::test
