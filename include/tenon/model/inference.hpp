#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <span>

#include "tenon/backend/host.hpp"
#include "tenon/model/arena.hpp"
#include "tenon/model/network.hpp"
#include "tenon/model/results_by_thread.hpp"
#include "tenon/model/staging.hpp"

namespace tenon::detail {

/// Copies inputs in, and checks them as the network requires.
template <class Net, class T>
void stage_inputs(const auto& engine, auto& source, Index samples, T* out, const auto& where) {
  stage_values<InputOf<Net>>(engine, source, samples, out, "input", where);
  if constexpr (vocabulary_of<Net>() > 0)
    check_tokens<InputOf<Net>>(out, samples, vocabulary_of<Net>(), where);
}

/// Runs a network forward only, in an arena of its own. It has room for the results of `Callers` threads.
template <class Net, class B, int Capacity, int Callers = 1>
class Inference {
  using T = typename B::Scalar;
  using In = InputOf<Net>;
  using Out = OutputOf<Net, In>;
  using Plan = Root<Net, Mode<B, Capacity, false>>;

  static constexpr bool on_host = std::derived_from<typename B::Device, HostDevice>;

  static constexpr Region slot = Region{}.then<T>(Capacity * In::size);
  static constexpr Region inbox = Region{}.then<std::byte>(slot.bytes * B::inbox_slots);
  static constexpr std::size_t result_bytes = Region{}.then<T>(Capacity * Out::size).bytes;
  static constexpr Region output = inbox.then<std::byte>(on_host ? 0 : result_bytes);
  static constexpr Region activations = output.then<T>(Plan::arena_size);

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

  /// The outputs for the next `count` inputs, until the next call. `first` numbers them in error messages.
  std::span<const T> run(auto& source, Index count, Index first = 0) {
    if (count == 0) return {};
    stage_inputs<Net>(engine_, source, count, reinterpret_cast<T*>(inbox_.open()),
                      [&](Index n) { return text("sample ", first + n); });
    const std::span results{reinterpret_cast<T*>(results_.own()),
                            static_cast<std::size_t>(count * Out::size)};
    T* const outputs = on_host ? results.data() : output.in<T>(arena_.data());
    forward(count, inbox_.send(static_cast<std::size_t>(count * In::size) * sizeof(T)), outputs);
    if constexpr (!on_host) device_.copy(results.data(), outputs, results.size_bytes());
    check_outputs(results, first);
    return results;
  }

  [[nodiscard]] typename B::Engine& engine() { return engine_; }

  /// Set before the first run.
  Bindings<T> bindings;

 private:
  void check_outputs(std::span<const T> results, Index first) const {
    if (all_finite(engine_, results)) return;
    const Index bad =
        std::ranges::find_if(results, [](T value) { return !std::isfinite(value); }) - results.begin();
    fail("sample ", first + bad / Out::size, ": the output is ",
         std::isnan(results[bad]) ? "NaN" : "infinite", " at index ", index_text<Out>(bad % Out::size),
         ". The inputs are finite, so the network has overflowed: scale them, or replace values that mean no "
         "data",
         bindings.carried != nullptr ? ". Then call reset()" : "");
  }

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
