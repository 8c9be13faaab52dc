#include <deque>
#include <span>
#include <vector>

#include "support/backend.hpp"
#include "support/runs.hpp"
#include "support/tensors.hpp"

// fit(x, y), in the forms that users hold their arrays in.

namespace tenon::test {
namespace {

/// As an xtensor array has.
struct ShapedArray : std::vector<float> {
  std::vector<std::size_t> extents;
  [[nodiscard]] const std::vector<std::size_t>& shape() const { return extents; }
};

struct Columns {
  explicit Columns(const std::vector<Point>& data) {
    for (const auto& [input, label] : data) {
      nested.push_back(input);
      shaped.insert(shaped.end(), input.begin(), input.end());
      labels.push_back(label);
    }
    shaped.extents = {data.size(), 4};
  }

  std::vector<std::vector<float>> nested;
  ShapedArray shaped;
  std::vector<int> labels;
};

}  // namespace

BACKEND_TEST("fit(x, y) trains as fit does on the same samples in pairs") {
  const FitOptions options{.epochs = 2, .log = nullptr};
  const std::vector<Point> pairs = points(14);
  StatefulRun<Tested> expected{policies().back()};
  const History history = expected.trainer.fit(pairs, options, Validation{points(6)});

  const Columns all{pairs};
  const Columns held_out{points(6)};
  const auto check = [&](const auto& x, const auto& y) {
    StatefulRun<Tested> run{policies().back()};
    CHECK(
        same_history(run.trainer.fit(x, y, options, Validation{held_out.shaped, held_out.labels}), history));
    CHECK(run.model.weights() == expected.model.weights());
    CHECK(run.trainer.evaluate(x, y).values == expected.trainer.evaluate(pairs).values);
  };
  check(all.shaped, all.labels);
  check(all.nested, all.labels);
  // Flat, not contiguous, and of another type.
  check(std::deque<double>(all.shaped.begin(), all.shaped.end()), all.labels);
}

BACKEND_TEST("fit(x, y) refuses arrays that do not go together, and names a bad sample") {
  StatefulRun<Tested> run{policies().back()};
  const auto before = run.model.weights();
  Columns all{points(8)};
  const auto fit = [&] { run.trainer.fit(all.shaped, all.labels, {.log = nullptr}); };
  all.labels.pop_back();
  CHECK_ERROR(fit(), "y: ", "8 samples need labels", "7 values");
  all.labels.push_back(0);
  all.shaped.extents = {4, 8};
  CHECK_ERROR(fit(), "x: ", "(4,)", "shape (4, 8)");
  all.shaped.extents = {9, 4};
  CHECK_ERROR(fit(), "x: ", "shape (9, 4)");
  CHECK(run.model.weights() == before);

  all.shaped.extents = {8, 4};
  all.labels[5] = 3;
  CHECK_ERROR(fit(), "sample 5: label 3");
}

BACKEND_TEST("one label for each sample, where the network gives one for each step, asks for a Flatten") {
  Model model{Sequential{Input<2, 2>{}, Dense<3>{}, Softmax{}}, policies().back()};
  Trainer trainer{model, Batch<4>{}, SGD{}, CrossEntropy{}};
  const Columns all{points(4)};
  CHECK_ERROR(trainer.train_step(std::span<const float>{all.shaped}, all.labels), "(2, 3)", "add Flatten{}");
}

}  // namespace tenon::test
