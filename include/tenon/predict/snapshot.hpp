#pragma once

#include <cstddef>
#include <memory>

#include "tenon/model/network.hpp"
#include "tenon/model/weight_store.hpp"
#include "tenon/predict/preparation.hpp"

namespace tenon::detail {

/// A copy of a model's weights, each placed after the one before.
class PlacedWeights {
 public:
  PlacedWeights(std::unique_ptr<DeviceBase> device, const WeightStore& original, std::size_t bytes);
  ~PlacedWeights();

  /// Gives room for a tensor in another form, of this many scalars.
  std::byte* place_prepared(int tensor, Index scalars);
  /// Copies all the others as they are.
  void place_rest(const WeightStore& original);

  [[nodiscard]] std::byte* data() const { return buffer_.data(); }

  Inventory inventory;

 private:
  std::byte* place(WeightEntry& entry, Index scalars);

  std::size_t scalar_bytes_;
  std::unique_ptr<DeviceBase> device_;
  Buffer buffer_;
  Index used_ = 0;
};

/// A model's weights in the forms that prediction reads fastest. It never changes, so any number of threads
/// can share it.
template <class Net, Backend B, int Capacity>
struct Snapshot {
  using T = typename B::Scalar;
  using In = InputOf<Net>;

  static constexpr std::size_t bytes =
      static_cast<std::size_t>(prepared_scalars<B, Net, In>(Capacity)) * sizeof(T);

  TENON_COLD Snapshot(const Net& layers, const B& chosen, const WeightStore& store,
                      [[maybe_unused]] typename B::Engine& engine)
      : net{layers},
        policy{chosen},
        weights{std::unique_ptr<DeviceBase>{new typename B::Device{chosen}}, store, bytes} {
    if constexpr (Preparing<B>) {
      using OneSample = Mode<B, 1, false>;
      const Pass<OneSample> whole{{}, engine, {store.data<T>(), store.inventory.weights.data()}, {}, {}, {}};
      for_each_preparation<B>(net, In{}, Capacity, [&](Preparation wanted, const auto& make) {
        auto* const room = reinterpret_cast<T*>(
            weights.place_prepared(wanted.first_tensor + wanted.parameter, wanted.scalars));
        make(whole.template child<OneSample>({.tensors = wanted.first_tensor}, {room, wanted.scalars}, {}));
      });
    }
    weights.place_rest(store);
  }

  [[nodiscard]] Bindings<T> bindings() const {
    return {reinterpret_cast<T*>(weights.data()), weights.inventory.weights.data()};
  }

  Net net;
  B policy;
  PlacedWeights weights;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/predict/snapshot.ipp"
#endif
