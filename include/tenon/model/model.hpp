#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>

#include "tenon/backend/reference/policy.hpp"
#include "tenon/model/batch.hpp"
#include "tenon/model/inference.hpp"
#include "tenon/model/network.hpp"
#include "tenon/model/predictions.hpp"
#include "tenon/model/weight_store.hpp"

namespace tenon {

/// A network with weights, on one backend.
template <class Written, Backend B>
class Model {
  static_assert(detail::Network<Written>, "A Model needs a Sequential that starts with an Input.");
  static_assert(detail::check_shapes<OutputOf<Written, detail::InputOf<Written>>>());

 public:
  using Net = decltype(detail::checked(Written{}));
  using Policy = B;
  using Scalar = typename B::Scalar;
  using InputShape = detail::InputOf<Net>;
  using OutputShape = OutputOf<Net, InputShape>;

  static constexpr bool fits = detail::shapes_fit<Written>;
  static constexpr detail::LayerCounts counts = detail::counts_of<Net, InputShape>;
  /// The number of weights, trainable or not.
  static constexpr Index parameter_count = counts.parameters;
  static constexpr std::size_t weight_bytes =
      static_cast<std::size_t>(counts.trainable + counts.fixed) * sizeof(Scalar);

  /// The seed fixes the initial weights and every dropout mask.
  TENON_COLD Model(const Written& net, const B& policy, Seed seed = {})
      : net_{detail::checked(net)},
        policy_{policy},
        store_{detail::WeightStore::make(policy, detail::Inventory{net_, InputShape{}}, seed)} {}

  template <std::same_as<Seed>... MaybeSeed>
  explicit Model(const Written& net, MaybeSeed... seed) : Model{net, B{}, seed...} {
    static_assert(sizeof...(seed) > 1,
                  "A Model needs a backend. Write Model{net, Cpu{}} with <tenon/cpu.hpp>, or Cuda{} with "
                  "<tenon/cuda.cuh>.");
  }

  Model(Model&&) noexcept = default;
  /// After either of these, a Trainer of the former weights refuses to go on.
  Model& operator=(Model&& other) noexcept {
    if (store_ && store_ != other.store_) store_->abandoned = true;
    net_ = std::move(other.net_);
    policy_ = other.policy_;
    store_ = std::exchange(other.store_, nullptr);
    return *this;
  }
  ~Model() {
    if (store_) store_->abandoned = true;
  }

  /// A copy of the weights, on the host.
  [[nodiscard]] Weights<Scalar> weights() const { return store()->read(store()->template data<Scalar>()); }

  /// Strict and all-or-nothing: a missing, extra, misshapen or non-finite tensor throws and changes nothing.
  template <class T>
  void set_weights(const Weights<T>& tensors) {
    store()->replace(tensors);
  }

  /// The outputs, from the current weights, for one sample or for an array of any number of them. Each call
  /// allocates: to predict often, make a Predictor.
  template <detail::HostArray Inputs, int Capacity = std::clamp<Index>((1 << 18) / InputShape::size, 1, 64)>
  [[nodiscard]] Predictions<Scalar, OutputShape> predict(const Inputs& inputs,
                                                         Batch<Capacity> /*batch*/ = {}) const {
    const auto array = detail::reader_of(inputs);
    const Index samples = detail::count_samples(array, InputShape{}, "predict");
    Predictions<Scalar, OutputShape> predictions;
    const auto size = static_cast<std::size_t>(samples * OutputShape::size);
    detail::within_memory("The array of predictions", size * sizeof(Scalar),
                          [&] { predictions.values.reserve(size); });
    detail::Inference<Net, B, Capacity> inference{net_, detail::device_of<B>(*store()), store()->inventory};
    inference.bindings = {store_->template data<Scalar>(), store_->inventory.weights.data()};
    for (Index done = 0; done < samples; done += Capacity) {
      const auto outputs = inference.run(array, done, std::min<Index>(Capacity, samples - done));
      predictions.values.insert(predictions.values.end(), outputs.begin(), outputs.end());
    }
    return predictions;
  }

  [[nodiscard]] Net net() const { return net_; }
  /// For trainers and predictors.
  [[nodiscard]] const B& policy() const { return policy_; }
  [[nodiscard]] const std::shared_ptr<detail::WeightStore>& store() const {
    if (!store_) detail::fail("this Model has been moved from");
    return store_;
  }

 private:
  Net net_;
  B policy_;
  std::shared_ptr<detail::WeightStore> store_;
};

/// So that a missing backend is one error, with no others after it.
template <Layer Written, std::same_as<Seed>... MaybeSeed>
Model(Written, MaybeSeed...) -> Model<Written, Reference<>>;

}  // namespace tenon
