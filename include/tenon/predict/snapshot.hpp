#pragma once

#include <cstddef>
#include <iterator>
#include <vector>

#include "tenon/model/arena.hpp"
#include "tenon/model/network.hpp"
#include "tenon/model/weight_store.hpp"
#include "tenon/predict/preparation.hpp"

namespace tenon::detail {

/// A copy of a model's weights, in the forms that prediction reads fastest. It never changes, so any number
/// of threads can share it.
template <class Net, Backend B, int Capacity>
class Snapshot {
  using T = typename B::Scalar;
  using In = InputOf<Net>;
  using Pass = tenon::Pass<Mode<B, 1, false>>;

 public:
  static constexpr std::size_t bytes =
      static_cast<std::size_t>(prepared_scalars<B, Net, In>(Capacity)) * sizeof(T);

  TENON_COLD Snapshot(const Net& layers, WeightStore<B>& store, typename B::Engine& engine)
      : net{layers},
        policy{store.policy},
        inventory{store.inventory},
        device_{policy},
        buffer_{allocate_for("A Predictor's weights", device_, bytes, inventory, {sizeof(T)})},
        entries_{inventory.weights} {
    if constexpr (Preparing<B>) prepare(engine, {store.data(), inventory.weights.data()});
    for (WeightEntry& entry : entries_) {
      if (entry.prepared) continue;
      const T* const from = store.data() + entry.offset;
      const Index size = entry.declared.size();
      store.device.copy(place(entry, size), from, static_cast<std::size_t>(size) * sizeof(T));
    }
  }

  [[nodiscard]] Bindings<T> bindings() const {
    return {reinterpret_cast<T*>(buffer_.data()), entries_.data()};
  }

  const Net net;
  const B policy;
  const Inventory inventory;

 private:
  void prepare(typename B::Engine& engine, Bindings<T> original) {
    const Pass whole{{}, engine, original, {}, {}, {}};
    for_each_preparation<B>(net, In{}, Capacity, [&](Preparation wanted, const auto& make) {
      WeightEntry& entry = *std::next(entries_.begin(), wanted.first_tensor + wanted.parameter);
      entry.prepared = true;
      make(whole.template child<typename Pass::Mode>({.tensors = wanted.first_tensor},
                                                     {place(entry, wanted.scalars), wanted.scalars}, {}));
    });
  }

  T* place(WeightEntry& entry, Index scalars) {
    entry.offset = used_;
    used_ += aligned(scalars);
    return bindings().weights + entry.offset;
  }

  typename B::Device device_;
  typename B::Device::Buffer buffer_;
  std::vector<WeightEntry> entries_;
  Index used_ = 0;
};

}  // namespace tenon::detail
