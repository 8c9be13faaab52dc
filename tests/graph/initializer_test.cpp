#include "tenon/graph/initializer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "support/tensors.hpp"

namespace tenon::test {
namespace {

Numbers drawn(const Initializer& rule, const std::vector<std::size_t>& shape) {
  Numbers values(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{}));
  detail::initialize({values.data(), std::ssize(values), sizeof(double)}, shape, rule, Random{Seed{3}});
  return values;
}

/// `reach` is the furthest that a value can lie from the mean, or 0 if there is no bound.
void check_moments(const Numbers& values, double mean, double deviation, double reach) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  double squares = 0;
  double furthest = 0;
  for (const double value : values) {
    sum += value - mean;
    squares += (value - mean) * (value - mean);
    furthest = std::max(furthest, std::abs(value - mean));
  }
  CHECK_LE(std::abs(sum / count), 4 * deviation / std::sqrt(count));
  CHECK_LE(relative_error({std::sqrt(squares / count)}, {deviation}), 3 / std::sqrt(count));
  CHECK_GT(furthest, reach > 0 ? 0.99 * reach : 3.5 * deviation);
  if (reach > 0) CHECK_LE(furthest, reach * (1 + 1e-6));
}

/// The deviation of a standard normal that is cut off at 2.
const double truncated =
    std::sqrt(1 - 4 * std::exp(-2.0) / std::sqrt(2 * std::numbers::pi) / std::erf(std::sqrt(2.0)));

}  // namespace

TEST_CASE("variance-scaling initializers use Keras's fans and limits") {
  struct Fans {
    std::vector<std::size_t> shape;
    double in, out;
  };
  for (const auto& [shape, in, out] : {Fans{{400, 100}, 400, 100}, Fans{{5, 30, 200}, 150, 1000},
                                       Fans{{3, 2, 40, 170}, 240, 1020}, Fans{{30000}, 30000, 30000}}) {
    INFO("rank ", shape.size());
    const auto check = [&shape = shape](const Initializer& uniform, const Initializer& normal,
                                        double variance) {
      check_moments(drawn(uniform, shape), 0, std::sqrt(variance), std::sqrt(3 * variance));
      check_moments(drawn(normal, shape), 0, std::sqrt(variance), 2 * std::sqrt(variance) / truncated);
    };
    check(init::glorot_uniform, init::glorot_normal, 2 / (in + out));
    check(init::he_uniform, init::he_normal, 2 / in);
    check(init::lecun_uniform, init::lecun_normal, 1 / in);
  }
}

TEST_CASE("plain initializers have Keras's defaults") {
  check_moments(drawn(init::uniform(), {50000}), 0, 0.05 / std::sqrt(3), 0.05);
  check_moments(drawn(init::uniform(1, 4), {50000}), 2.5, 1.5 / std::sqrt(3), 1.5);
  check_moments(drawn(init::normal(), {50000}), 0, 0.05, 0);
  check_moments(drawn(init::truncated_normal(1, 2), {50000}), 1, 2 * truncated, 4);
  CHECK(drawn(init::constant(0.5F), {3}) == Numbers(3, 0.5));
}

TEST_CASE("an orthogonal matrix has orthogonal rows or columns, whichever are fewer") {
  for (const auto& [rows, cols] : {std::pair<std::size_t, std::size_t>{7, 28}, {28, 7}, {40, 40}, {1, 1}}) {
    const Numbers matrix = drawn(init::orthogonal(2), {rows, cols});
    const std::size_t between = rows < cols ? cols : 1;
    const std::size_t along = rows < cols ? 1 : cols;
    for (std::size_t a = 0; a < std::min(rows, cols); ++a) {
      for (std::size_t b = 0; b <= a; ++b) {
        double dot = 0;
        for (std::size_t i = 0; i < std::max(rows, cols); ++i) {
          dot += matrix[a * between + i * along] * matrix[b * between + i * along];
        }
        CHECK_LE(std::abs(dot - (a == b ? 4 : 0)), 1e-9);
      }
    }
  }
}

TEST_CASE("neighbouring seeds, forks and draws are uncorrelated") {
  constexpr int count = 40000;
  const auto check = [](Random first, Random second, int lag) {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += first.normal(i) * second.normal(i + lag);
    CHECK_LE(std::abs(sum), 4 * std::sqrt(count));
  };
  const Random random{Seed{0}};
  check(random, random, 1);
  check(random, Random{Seed{1}}, 0);
  check(random, random.fork(0), 0);
  check(random.fork(0), random.fork(1), 0);
  check(random.fork(0).fork(1), random.fork(1).fork(0), 0);
}

}  // namespace tenon::test
