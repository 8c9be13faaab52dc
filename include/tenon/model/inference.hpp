#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tenon/backend/host.hpp"
#include "tenon/model/arena.hpp"
#include "tenon/model/network.hpp"
#include "tenon/model/results_by_thread.hpp"
#include "tenon/model/staging.hpp"

namespace tenon::detail {

/// Runs a network forward only, in an arena of its own. It has room for the results of `Callers` threads.
template <class Net, class B, int Capacity, int Callers = 1>
class Inference {
  using T = typename B::Scalar;
  using In = InputOf<Net>;
  using Out = OutputOf<Net, In>;
  using Plan = Root<Net, Mode<B, Capacity, false>>;

  static constexpr bool on_host = std::derived_from<typename B::Device, HostDevice>;

  static constexpr Region slot = Region{}.then(Capacity * In::size, sizeof(T));
  static constexpr Region inbox = Region{}.then(slot.bytes * B::inbox_slots, 1);
  static constexpr std::size_t result_bytes = Region{}.then(Capacity * Out::size, sizeof(T)).bytes;
  static constexpr Region output = inbox.then(on_host ? 0 : result_bytes, 1);
  static constexpr Region activations = output.then(Plan::arena_size, sizeof(T));

 public:
  /// In the backend's memory.
  static constexpr std::size_t memory_bytes(std::size_t workspace) {
    return activations.end() + workspace + (on_host ? Callers * result_bytes : 0);
  }

  Inference(const Net& net, typename B::Device& device, const Inventory& inventory)
      : net_{net},
        device_{device},
        arena_{allocate_for("Prediction", device, activations.end() + device.workspace_bytes(), inventory,
                            {sizeof(T), 1, Capacity})},
        engine_{device, arena_.data() + activations.end()},
        inbox_{engine_, arena_.data(), slot.bytes} {}

  /// The outputs for `count` of the inputs from `first` on, until the next call.
  std::span<const T> run(const ArrayReader& inputs, Index first, Index count) {
    if (count == 0) return {};
    const auto numbered = [](Index n) { return numbered_sample(n); };
    const Scalars staged{inbox_.open(), count * In::size, sizeof(T)};
    stage_inputs(engine_, {inputs, In{}, first, SampleName{numbered}}, staged, vocabulary_of<Net>());
    const Scalars results{results_.own(), count * Out::size, sizeof(T)};
    T* const outputs = on_host ? results.as<T>() : output.in<T>(arena_.data());
    forward(count, inbox_.send(staged.size_bytes()), outputs);
    if constexpr (!on_host) device_.copy(results.data(), outputs, results.size_bytes());
    check_outputs(engine_, results, Out{}, first, bindings.carried != nullptr ? ". Then call reset()" : "");
    return {results.as<T>(), static_cast<std::size_t>(results.size())};
  }

  [[nodiscard]] typename B::Engine& engine() { return engine_; }

  /// Set before the first run.
  Bindings<T> bindings;

 private:
  void forward(Index count, int slot_index, T* outputs) {
    std::byte* const arena = arena_.data();
    const Tensor<const T, In> inputs{slot.in<T>(arena + slot_index * slot.bytes), count};
    show_inputs<T>(engine_, {inputs.data, count, In::size}, counts_of<Net, In>.vocabulary > 0);
    engine_.replay(Job{static_cast<std::uint64_t>(count * B::inbox_slots + slot_index)}, [&] {
      net_.forward(Plan::pass(engine_, bindings, activations.in<T>(arena)), inputs,
                   Tensor<T, Out>{outputs, count});
    });
  }

  Net net_;
  typename B::Device& device_;
  typename B::Device::Buffer arena_;
  typename B::Engine engine_;
  typename B::Inbox inbox_;
  ResultsByThread results_{result_bytes, Callers};
};

}  // namespace tenon::detail
