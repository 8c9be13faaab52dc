#include "tenon/tenon.hpp"

// Each concept takes its own kind, and none of the others.

namespace tenon::test {
namespace {

template <class T>
constexpr int kinds = int{Layer<T>} + int{Loss<T>} + int{Metric<T>} + int{Optimizer<T>} + int{Callback<T>};

static_assert(Layer<ReLU> && kinds<ReLU> == 1);
static_assert(Layer<Dense<3>> && kinds<Dense<3>> == 1);
static_assert(Loss<CrossEntropy<>> && kinds<CrossEntropy<>> == 1);
static_assert(Loss<Dice> && kinds<Dice> == 1);
static_assert(Metric<Accuracy> && kinds<Accuracy> == 1);
static_assert(Metric<MeanIoU> && kinds<MeanIoU> == 1);
static_assert(Optimizer<Adam> && kinds<Adam> == 1);
static_assert(Callback<EarlyStopping> && kinds<EarlyStopping> == 1);
static_assert(kinds<int> == 0 && kinds<Batch<2>> == 0);

struct NoForward {
  [[maybe_unused]] static constexpr std::string_view name = "no_forward";
  static constexpr auto output(auto input) { return input; }
};
struct OnlyTarget {
  using Target = Values;
};
static_assert(kinds<NoForward> == 0 && kinds<OnlyTarget> == 0);

struct LooseFlag final : NoForward {
  [[maybe_unused]] static constexpr bool pixelwise = true;
  void forward(auto /*pass*/, auto /*x*/, auto /*y*/) const {}
};
static_assert(Layer<LooseFlag> && traits_of<LooseFlag>.pixelwise && !traits_of<LooseFlag>.random);

}  // namespace
}  // namespace tenon::test
