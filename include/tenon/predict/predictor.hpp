#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "tenon/core/exclusive.hpp"
#include "tenon/model/inference.hpp"
#include "tenon/model/model.hpp"
#include "tenon/predict/snapshot.hpp"

namespace tenon {
namespace detail {

/// Shared weights, and what one thread needs to run them.
template <class Net, class B, int Capacity>
struct Deployment {
  using Shared = Snapshot<Net, B, Capacity>;
  // Two, so that a predictor which is warmed up on one thread and used on another still allocates nothing.
  using Run = Inference<Net, B, Capacity, 2>;

  static constexpr std::size_t memory_bytes(int threads) {
    return Shared::bytes + Run::memory_bytes(B::workspace_bytes(threads));
  }

  Deployment(const Net& net, const B& policy, const WeightStore& store)
      : device{policy},
        inference{net, device, store.inventory},
        snapshot{std::make_shared<const Shared>(net, policy, store, inference.engine())} {
    inference.bindings = snapshot->bindings();
  }
  explicit Deployment(const std::shared_ptr<const Shared>& shared)
      : device{shared->policy}, inference{shared->net, device, shared->weights.inventory}, snapshot{shared} {
    inference.bindings = snapshot->bindings();
  }

  /// `advice` is for a caller who brings too many samples.
  std::span<const typename B::Scalar> run(const ArrayReader& inputs, const SampleShape& shape,
                                          const char* caller, const char* advice) {
    const Exclusive call = exclusive(caller);
    const Index samples = count_samples(inputs, shape, caller);
    if (samples > Capacity)
      fail(caller, ": ", samples, " samples are more than its Batch<", Capacity, ">. ", advice);
    return inference.run(inputs, 0, samples);
  }

  [[nodiscard]] Exclusive exclusive(const char* caller) {
    return {thread, caller, "Give each thread a copy of it"};
  }

  Exclusive::Caller thread{};
  typename B::Device device;
  Run inference;
  std::shared_ptr<const Shared> snapshot;
};

}  // namespace detail

/// Predicts without allocating, from a snapshot of a model's weights: later training does not change it. Give
/// each thread a copy, which shares the snapshot and has a workspace of its own.
template <class M, int Capacity>
class Predictor {
  using Deployment = detail::Deployment<typename M::Net, typename M::Policy, Capacity>;

 public:
  /// A copy takes `snapshot_bytes` less.
  static constexpr std::size_t memory_bytes(int threads) { return Deployment::memory_bytes(threads); }
  static constexpr std::size_t snapshot_bytes = Deployment::Shared::bytes;

  Predictor(const M& model, Batch<Capacity> /*batch*/)
      : own_{std::make_unique<Deployment>(model.net(), model.policy(), *model.store())} {}

  Predictor(const Predictor& other) : own_{std::make_unique<Deployment>(other.own_->snapshot)} {}
  Predictor(Predictor&&) noexcept = default;
  Predictor& operator=(Predictor other) noexcept {
    own_ = std::move(other.own_);
    return *this;
  }
  ~Predictor() = default;

  /// The outputs for one sample, or for a batch of up to `Capacity`. They are valid until this thread's next
  /// call.
  template <detail::HostArray Inputs>
  std::span<const typename M::Scalar> operator()(const Inputs& inputs) & {
    return own_->run(detail::reader_of(inputs), typename M::InputShape{}, "Predictor",
                     "Model::predict takes any number.");
  }
  template <detail::HostArray Inputs>
  OwningSpan<typename M::Scalar> operator()(const Inputs& inputs) && {
    return OwningSpan<typename M::Scalar>{(*this)(inputs)};
  }

 private:
  std::unique_ptr<Deployment> own_;
};

}  // namespace tenon
