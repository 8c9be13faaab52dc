#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/backend/observer.hpp"
#include "tenon/core/step_state.hpp"
#include "tenon/model/inventory.hpp"

namespace tenon::detail {

/// What a TrainingPlan decided, as values. The pointers are into the backend's memory.
struct RunLayout {
  const Inventory& inventory;
  bool asynchronous;
  std::size_t scalar_bytes;
  /// The loss, then the metrics.
  std::vector<std::string> names;
  std::string_view optimizer;

  StepState* state;
  std::byte* weights;
  /// That of the weights, on the host.
  std::uint64_t& revision;
  /// A flag for each layer: see `judge_statistics`. Null if no layer learns statistics.
  std::uint8_t* learned_statistics;
  /// Laid out like the trainable weights. Null unless they are retained.
  std::byte* gradients;
  /// `slot_count` buffers, each laid out like the `trainable` weights.
  std::byte* slots;
  int slot_count;
  Index trainable;
  /// A matrix for training and one for evaluation. No classes means that none is kept.
  std::byte* confusion;
  std::size_t classes;
};

/// A Stepper without its types.
class DeviceRun {
 public:
  explicit DeviceRun(RunLayout given) : layout{std::move(given)} {}
  virtual ~DeviceRun() = default;

  const RunLayout layout;

  /// Between the host and the device. It waits for every step before it.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// The device, and the memory that the run takes there.
  [[nodiscard]] virtual std::string device() const = 0;
  [[nodiscard]] virtual std::size_t planned_bytes() const = 0;
  /// Shows the steps that follow to `observer`, or to none if it is null.
  virtual void observe(Observer* observer) = 0;
  /// Runs the batch that failed forward and backward once more. The state must be halted.
  virtual void repeat_failed_batch() = 0;

  StepState read() {
    StepState state;
    copy(&state, layout.state, sizeof state);
    return state;
  }
  void write(const StepState& state) { copy(layout.state, &state, sizeof state); }

  /// One tensor's place in a buffer that is laid out like the weights.
  [[nodiscard]] std::byte* address(std::byte* buffer, const WeightEntry& entry) const {
    return buffer + static_cast<std::size_t>(entry.offset) * layout.scalar_bytes;
  }
};

}  // namespace tenon::detail
