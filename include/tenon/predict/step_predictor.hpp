#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "tenon/graph/stepwise.hpp"
#include "tenon/predict/predictor.hpp"

namespace tenon {
namespace detail {

/// The network with `Steps` time steps, or with all of them for 0. Reshapes at its start join the Input,
/// since they decide what a step is.
template <int Steps, int Length, int... Step, class Next, class... Rest>
constexpr auto with_steps(Input<Length, Step...> /*input*/, const Next& next, const Rest&... rest) {
  if constexpr (std::derived_from<Next, Relabel> && sizeof...(Rest) > 0) {
    return [&]<int... Extents>(Shape<Extents...>) {
      return detail::with_steps<Steps>(Input<Extents...>{}, rest...);
    }(OutputOf<Next, Shape<Length, Step...>>{});
  } else {
    return Sequential<Input<(Steps > 0 ? Steps : Length), Step...>, Next, Rest...>{{}, next, rest...};
  }
}

template <int Steps, class Net>
constexpr auto with_steps(const Net& net) {
  return hana::unpack(flattened_layers(net.layers),
                      [](const auto&... layers) { return detail::with_steps<Steps>(layers...); });
}

}  // namespace detail

/// Predicts from a sequence that arrives one time step at a time. The recurrent layers keep their state
/// between calls, so each call gives what the network would for all the steps so far, however many they are.
template <class M, int Capacity>
class StepPredictor {
  using T = typename M::Scalar;
  using Whole = decltype(detail::with_steps<0>(typename M::Net{}));
  static constexpr auto timeline = detail::timeline<Whole, detail::InputOf<Whole>>;
  static constexpr bool fits = timeline.refusal < 0;
  static_assert(
      fits,
      "A StepPredictor runs recurrent layers that read forward, among layers that take each time step "
      "alone. This network has one that needs the whole sequence: use a Predictor.");

  using Net =
      std::conditional_t<fits, decltype(detail::with_steps<1>(typename M::Net{})), Sequential<Input<1>>>;
  using Deployment = detail::Deployment<Net, typename M::Policy, Capacity>;

  /// Where each layer's state starts, and where the last one ends.
  static constexpr auto offsets = [] {
    std::array<Index, timeline.carried.size() + 1> starts{};
    for (std::size_t i = 0; i < timeline.carried.size(); ++i)
      starts[i + 1] = starts[i] + padded(Capacity * timeline.carried[i]);
    return starts;
  }();
  static constexpr std::size_t state_bytes = static_cast<std::size_t>(offsets.back()) * sizeof(T);
  static_assert(!fits || state_bytes > 0, "A StepPredictor needs a recurrent layer: use a Predictor.");

 public:
  /// The network's input with one time step. nvcc needs it public, to spell `StepShape`.
  using OneStep = detail::InputOf<Net>;
  /// One time step of one sequence.
  using StepShape = std::conditional_t<OneStep::rank == 1, OneStep, WithoutFirst<OneStep>>;

  static constexpr std::size_t memory_bytes(int threads) {
    return Deployment::memory_bytes(threads) + state_bytes;
  }

  /// It follows up to `Capacity` sequences side by side.
  StepPredictor(const M& model, Batch<Capacity> /*batch*/) {
    if constexpr (fits) {
      own_ = std::make_unique<State>(detail::with_steps<1>(model.net()), model.policy(), *model.store());
    }
  }

  /// A copy shares the weights, and goes on from the same state.
  StepPredictor(const StepPredictor& other) : own_{std::make_unique<State>(other.own_->snapshot)} {
    other.own_->device.copy(own_->memory.data(), other.own_->memory.data(), state_bytes);
  }
  StepPredictor(StepPredictor&&) noexcept = default;
  StepPredictor& operator=(StepPredictor other) noexcept {
    own_ = std::move(other.own_);
    return *this;
  }
  ~StepPredictor() = default;

  /// Takes the next step of the first sequence, or of the first few. The outputs are valid until the next
  /// call. A step whose inputs are refused changes nothing.
  template <detail::HostArray Inputs>
  std::span<const T> operator()(const Inputs& steps) & {
    return own_->run(detail::reader_of(steps), StepShape{}, "StepPredictor",
                     "Each sample is one time step of a separate sequence.");
  }
  template <detail::HostArray Inputs>
  OwningSpan<T> operator()(const Inputs& steps) && {
    return OwningSpan<T>{(*this)(steps)};
  }

  /// Starts all the sequences again.
  void reset() {
    const detail::Exclusive call = own_->exclusive("StepPredictor");
    // As a job, which makes the GPU current on this thread. No prediction has the key 0.
    auto& engine = own_->inference.engine();
    engine.replay(Job{0}, [&] { fill_zero(engine, View<T>{own_->scalars(), 1, offsets.back()}); });
  }

 private:
  struct State : Deployment {
    explicit State(auto&&... weights) : Deployment{weights...}, memory{this->device.allocate(state_bytes)} {
      for (std::size_t i = 0; i < of_layer.size(); ++i)
        of_layer[i] = timeline.carried[i] > 0 ? scalars() + offsets[i] : nullptr;
      this->inference.bindings.carried = of_layer.data();
    }

    [[nodiscard]] T* scalars() const { return reinterpret_cast<T*>(memory.data()); }

    detail::Buffer memory;
    std::array<T*, timeline.carried.size()> of_layer{};
  };

  std::unique_ptr<State> own_;
};

}  // namespace tenon
