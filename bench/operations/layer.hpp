#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "operation.hpp"
#include "tenon/cpu.hpp"
#include "tenon/model/layer_probe.hpp"
#include "tenon/tenon.hpp"

namespace bench {

/// The shapes that most operations are timed on. No channel count fills a whole number of vectors.
using Maps = tenon::Shape<24, 24, 37>;
using Photo = tenon::Shape<64, 64, 3>;
using Steps = tenon::Shape<50, 37>;
using Features = tenon::Shape<1001>;

/// An engine, and memory for it that lasts as long.
class Machine {
 public:
  /// Random values in (low, high).
  float* values(tenon::Index count, double low = -2, double high = 2) {
    auto* const first = zeros<float>(count);
    const tenon::Random random{tenon::Seed{buffers_.size()}};
    for (tenon::Index i = 0; i < count; ++i)
      first[i] = static_cast<float>(low + (high - low) * random.uniform(i));
    return first;
  }

  /// Random whole numbers below `bound`.
  template <class T>
  T* numbers(tenon::Index count, tenon::Index bound) {
    T* const first = zeros<T>(count);
    for (tenon::Index i = 0; i < count; ++i) first[i] = static_cast<T>(tenon::Random{}.below(i, bound));
    return first;
  }

  template <class T>
  T* zeros(tenon::Index count) {
    return reinterpret_cast<T*>(buffers_.emplace_back(device_.allocate(count * sizeof(T))).data());
  }

 private:
  tenon::Cpu::Device device_{{}};
  std::vector<tenon::Cpu::Device::Buffer> buffers_;

 public:
  tenon::Cpu::Engine engine{device_, zeros<std::byte>(static_cast<tenon::Index>(device_.workspace_bytes()))};
  tenon::StepState state;
  tenon::BatchHeader batch;
};

/// Times the passes of training. Backward gives the gradients of the input and of every weight.
inline void time_layer(Stopwatch watch, const tenon::detail::BoundLayer<tenon::Cpu>& layer) {
  const tenon::detail::LayerCounts& counts = layer.counted;
  const auto weights = tenon::detail::WeightStore::make(tenon::Cpu{}, layer.inventory, {});
  const tenon::Index output_size = layer.output.rows * layer.output.cols;
  const tenon::Index inputs = layer.capacity * layer.input_size;
  const tenon::Index outputs = layer.capacity * output_size;

  Machine machine;
  const auto memory = [&](tenon::Index size) {
    return tenon::Memory<float>{machine.zeros<float>(size), size};
  };
  tenon::detail::BoundLayer<tenon::Cpu>::Call call{
      .engine = machine.engine,
      .bindings = {weights->data<float>(), weights->inventory.weights.data(), &machine.state, &machine.batch},
      .sink = {machine.zeros<float>(counts.trainable)},
      .saved = memory(layer.training.saved),
      .scratch = memory(layer.training.scratch),
      .count = 0,
      .output_stride = layer.output.cols,
      .x = counts.vocabulary > 0 ? machine.numbers<float>(inputs, counts.vocabulary) : machine.values(inputs),
      .y = machine.zeros<float>(outputs),
      .dy = machine.values(outputs),
      .dx = machine.zeros<float>(inputs)};

  watch.shape = layer.input_shape;
  for (const int samples : batch_sizes) {
    call.count = machine.batch.samples = samples;
    const std::string size = std::to_string(samples);
    watch.time("forward " + size, [&] { return layer.forward(call), samples * output_size; });
    watch.time("backward " + size, [&] { return layer.backward(call), samples * output_size; });
  }
}

template <class L, class In>
Operation layer(std::string name, const L& layer, In input) {
  return {std::move(name), [=](const Stopwatch& watch) {
            time_layer(watch, {layer, input, tenon::Batch<batch_sizes.back()>{}});
          }};
}

}  // namespace bench
