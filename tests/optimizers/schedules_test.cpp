#include "tenon/optimizers/schedules.hpp"

#include "support/tensors.hpp"
#include "tenon/core/run/confusion_matrix.hpp"

namespace tenon::test {
namespace {

NamedTensor<double> course(const char* name, const auto& schedule) {
  NamedTensor<double> factors{name, {16}, {}};
  for (int step = 0; step < 16; ++step) factors.values.push_back(schedule.factor(step));
  return factors;
}

}  // namespace

TEST_CASE("schedules follow Keras") {
  check_against_keras(
      "schedules",
      {course("inverse_time", InverseTimeDecay{.rate = 0.5, .decay_steps = 4}),
       course("inverse_time_staircase", InverseTimeDecay{0.5, 4, true}),
       course("exponential", ExponentialDecay{.rate = 0.7, .decay_steps = 4}),
       course("exponential_staircase", ExponentialDecay{0.7, 4, true}),
       course("cosine", CosineDecay{.decay_steps = 10}),
       course("cosine_warmup", CosineDecay{.decay_steps = 8, .warmup_steps = 4, .floor = 0.1}),
       course("piecewise", PiecewiseDecay{{3, 0.1}, {9, 0.01}})},
      1e-6);
}

TEST_CASE("schedules refuse settings that are missing or out of order") {
  CHECK_ERROR(ExponentialDecay{.rate = 0.5}.validate(), "decay_steps");
  CHECK_ERROR(InverseTimeDecay{}.validate(), "rate");
  CHECK_ERROR((CosineDecay{.decay_steps = 5, .warmup_steps = -1}.validate()), "warmup_steps");
  CHECK_ERROR((PiecewiseDecay{{9, 0.1}, {3, 0.01}}), "increase");
}

TEST_CASE("mean IoU leaves out a class that neither occurs nor is predicted") {
  const ConfusionMatrix matrix{3, {3, 0, 1, 0, 0, 0, 2, 0, 4}};
  CHECK(std::isnan(matrix.iou(1)));
  CHECK_EQ(matrix.mean_iou(), doctest::Approx((3.0 / 6 + 4.0 / 7) / 2));
}

}  // namespace tenon::test
