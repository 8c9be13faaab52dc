#include <algorithm>
#include <cmath>

#include "support/layer_checks.hpp"
#include "tenon/cpu.hpp"
#include "tenon/tenon.hpp"

// Each pass of the CPU's Winograd convolution is within 2e-5 of Reference in double.

namespace tenon::test {
namespace {

template <class Conv, class In, int Capacity>
void check_winograd(Conv conv, In input, Batch<Capacity> batch) {
  using G = typename Conv::template GeometryOf<In>;
  static_assert(std::string_view{detail::cpu::ConvolutionFor<G>::name}.starts_with("Winograd") &&
                    detail::winograd::least_samples(G::value()) <= Capacity,
                "This case misses Winograd.");
  INFO(detail::shape_text(In::extents));
  check_against_oracle({conv, input, batch});
}

/// The share of values that are off by over a thousandth of their own size, or of 1.
double share_wrong(const Numbers& found, const Numbers& expected) {
  double wrong = 0;
  for (std::size_t i = 0; i < found.size(); ++i)
    wrong += std::abs(found[i] - expected[i]) <= 1e-3 * std::max(1.0, std::abs(expected[i])) ? 0 : 1;
  return wrong / static_cast<double>(found.size());
}

/// Noise with one pixel of `outlier` in one channel, against the oracle. The gradient passes over the outputs
/// that see it, as a loss that ignores them would.
void check_outlier(const LayerCase& layer, double outlier) {
  CAPTURE(outlier);
  Numbers input = noise("input", layer.oracle.input_size);
  input[input.size() / 2 + input.size() / 37] = outlier;
  detail::LayerProbe<Oracle> oracle{layer.oracle, {}, 0};
  detail::LayerProbe<Cpu> tested{layer.tested, {2}, 0};
  oracle.store->replace(tested.store->read(tested.store->data<float>()));
  const Numbers expected = oracle.forward(input);
  CHECK_EQ(share_wrong(tested.forward(input), expected), 0);

  Numbers slopes = noise("slopes", std::ssize(expected));
  for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] *= std::abs(expected[i]) < 5 ? 1 : 0;
  CHECK_EQ(share_wrong(tested.backward(slopes)[0].values, oracle.backward(slopes)[0].values), 0);
}

}  // namespace

TEST_CASE("Winograd 3x3 on odd sizes and channels") {
  check_winograd(Conv2D<23, Kernel<3>, Same>{}, Shape<15, 19, 21>{}, Batch<5>{});
  check_winograd(Conv2D<67, Kernel<3>, NoBias>{}, Shape<17, 15, 17>{}, Batch<2>{});
}

TEST_CASE("Winograd with more channels than one block holds") {
  check_winograd(Conv2D<229, Kernel<3>, Same>{}, Shape<4, 61, 131>{}, Batch<1>{});
  check_winograd(Conv2D<1031, Kernel<3>, Same>{}, Shape<4, 61, 11>{}, Batch<1>{});
}

TEST_CASE("Winograd on small images, for a full batch but not a short one") {
  static_assert(!detail::winograd::pays(Conv2D<45, Kernel<3>, Same>::GeometryOf<Shape<4, 7, 50>>::value()));
  check_winograd(Conv2D<45, Kernel<3>, Same>{}, Shape<4, 7, 50>{}, Batch<37>{});
}

TEST_CASE("Winograd's weight gradient on so many threads that each has room for only 16 channels") {
  const detail::BoundLayer<Cpu> layer{Conv2D<32, Kernel<3>, Same>{}, Shape<16, 16, 264>{}, Batch<4>{}};
  const auto gradients = [&](int threads) {
    detail::LayerProbe<Cpu> probe{layer, {threads}, 0};
    return probe.backward(probe.forward(noise("input", layer.capacity * layer.input_size)));
  };
  check_close(gradients(16), gradients(1), 2e-5);
}

TEST_CASE("Winograd with other windows") {
  check_winograd(Conv2D<41, Kernel<5>, Same>{}, Shape<7, 9, 43>{}, Batch<2>{});
  check_winograd(Conv2D<101, Kernel<1, 7>, Same>{}, Shape<3, 11, 97>{}, Batch<2>{});
  check_winograd(Conv1D<53, Kernel<3>, Same>{}, Shape<67, 59>{}, Batch<2>{});
}

TEST_CASE("Winograd on an input that stands for its own doubling, fused with BatchNorm") {
  using Conv = Conv2D<29, Kernel<3>, Same>;
  static_assert(Cpu::folds_doubling(Conv::GeometryOf<Shape<14, 18, 31>>{}));
  check_against_oracle(
      {Sequential{UpSampling2D<2>{}, Conv{}, BatchNorm{}, Tanh{}}, Shape<7, 9, 31>{}, Batch<3>{}});
}

TEST_CASE("a value that means no data spoils no output or gradient that it has no part in") {
  const LayerCase plain{Conv2D<23, Kernel<3>, Same>{}, Shape<15, 19, 21>{}, Batch<5>{}};
  for (const double outlier : {-1e9, -999.0, 3e38}) check_outlier(plain, outlier);
  check_outlier({Conv2DTranspose<21, Kernel<3>, Same>{}, Shape<15, 19, 23>{}, Batch<1>{}}, -1e9);
  check_outlier({Sequential{UpSampling2D<2>{}, Conv2D<29, Kernel<3>, Same>{}}, Shape<7, 9, 31>{}, Batch<3>{}},
                -1e9);
}

TEST_CASE("a Predictor, too, convolves such a batch directly") {
  constexpr Sequential net{Input<15, 19, 21>{}, Conv2D<23, Kernel<3>, Same>{}};
  const Model oracle{net, Oracle{}};
  Predictor predictor{Model{net, Cpu{}}, Batch<1>{}};
  // Also in the midst of zeros, where there is no other value to compare it with.
  for (Numbers input : {noise("input", 15 * 19 * 21), Numbers(15 * 19 * 21)}) {
    for (const double outlier : {-1e9, 1.0}) {
      input[3000] = outlier;
      const auto found = predictor(input);
      CHECK_EQ(share_wrong({found.begin(), found.end()}, oracle.predict(input).values), 0);
    }
  }
}

TEST_CASE("a small island of data stays right in a batch that is nearly all no-data") {
  const LayerCase layer{Conv2D<23, Kernel<3>, Same>{}, Shape<15, 19, 21>{}, Batch<5>{}};
  constexpr Index line = Index{19} * 21;
  Numbers input(5 * 15 * line, -999999);
  for (Index y = 3; y < 6; ++y) std::ranges::copy(noise("island", 63), input.begin() + (15 + y) * line + 63);
  detail::LayerProbe<Oracle> oracle{layer.oracle, {}, 0};
  detail::LayerProbe<Cpu> tested{layer.tested, {2}, 0};
  const auto centre = [](const Numbers& outputs) {
    const auto first = outputs.begin() + Index{(15 + 4) * 19 + 4} * 23;
    return Numbers{first, first + 23};
  };
  CHECK_EQ(share_wrong(centre(tested.forward(input)), centre(oracle.forward(input))), 0);
}

TEST_CASE("ordinary data keeps Winograd's speed") {
  const Random random{Seed{1}};
  const auto is_wide = [](const auto& value_at) {
    std::vector<float> sample(3000);
    for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = static_cast<float>(value_at(i));
    return detail::cpu::InputRange{sample, sample.size()}.wide();
  };
  CHECK_FALSE(is_wide([&](std::size_t i) { return random.normal(i); }));
  CHECK_FALSE(is_wide([&](std::size_t i) { return random.below(i, 65536); }));
  CHECK_FALSE(is_wide([&](std::size_t i) { return i % 10 == 0 ? random.below(i, 256) : 0; }));
  CHECK_FALSE(is_wide([](std::size_t /*i*/) { return 0; }));
  CHECK(is_wide([&](std::size_t i) { return i % 50 == 0 ? -9999 : 3 + 7 * random.uniform(i); }));
}

TEST_CASE("later inputs change no bit of a causal convolution's earlier outputs") {
  const LayerCase layer{Conv1D<53, Kernel<3>, Causal>{}, Shape<67, 59>{}, Batch<1>{}};
  Numbers input = noise("input", layer.tested.input_size);
  const Numbers before = layer.forward(input);
  constexpr Index past = 30;
  for (const double later : {0.5, -1e9}) {
    std::fill(input.begin() + past * 59, input.end(), later);
    CHECK(std::equal(before.begin(), before.begin() + past * 53, layer.forward(input).begin()));
  }
}

}  // namespace tenon::test
