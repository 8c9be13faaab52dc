#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "tenon/model/device_tensor.hpp"
#include "tenon/model/layer_names.hpp"
#include "tenon/train/device_run.hpp"

namespace tenon {

/// Training met an infinity or a NaN. Every weight is still finite.
struct NonFinite : Error {
  NonFinite(const std::string& message, std::int64_t at_step, std::string in_layer)
      : Error{message}, step{at_step}, layer{std::move(in_layer)} {}

  /// Counted from 1.
  std::int64_t step;
  /// The first layer that produced one, or "loss".
  std::string layer;
};

namespace detail {

/// Healthy steps look at no layer's output. After a failure, this repeats the step and looks at them all.
class NonFiniteFinder final : Observer {
 public:
  explicit NonFiniteFinder(DeviceRun& run) : run_{run}, inventory_{run.layout.inventory} {}

  /// Leaves the state healthy, and otherwise as it was.
  TENON_COLD NonFinite explain(const StepState& failed) {
    const bool in_loss = failed.failure == StepState::loss_failed;
    const std::int64_t step = failed.steps + (in_loss ? 1 : 0);
    StepState state = failed;
    state.halted = true;
    state.random = state.seed.fork(static_cast<std::uint64_t>(step - 1));
    run_.write(state);
    run_.observe(this);
    run_.repeat_failed_batch();
    run_.observe(nullptr);
    state.failure = StepState::healthy;
    state.failed_samples = 0;
    run_.write(state);
    return in_loss ? blame_loss(step, failed.last_loss) : blame_gradient(step, failed.failure);
  }

 private:
  TENON_COLD void end(const LayerCall& call) override {
    std::optional<NamedCall>& first = call.backward ? backward_ : forward_;
    if (!first && !is_finite(call.result, call.extent, call.stride)) first = name_of(call, inventory_);
  }

  [[nodiscard]] TENON_COLD NonFinite blame_loss(std::int64_t step, double loss) const {
    const std::string where = forward_
                                  ? text("The first output that is not finite is that of ", forward_->name)
                                  : "Every layer's output is finite, so it arose in the loss or a penalty";
    return {text("step ", step, ": the loss is ", std::isnan(loss) ? NAN : loss, ". ", where,
                 ". The step changed no weight. Lower the learning rate, or scale the data."),
            step, forward_ ? forward_->name : "loss"};
  }

  [[nodiscard]] TENON_COLD NonFinite blame_gradient(std::int64_t step, Index offset) const {
    // The step has moved some weights. If that spoils its repetition from the start, it shows nothing.
    const bool repeats = !forward_;
    const WeightEntry* refused = nullptr;
    const WeightEntry* spoilt = nullptr;
    for (const WeightEntry& entry : inventory_.weights) {
      if (!entry.declared.trainable) continue;
      if (entry.offset <= offset) refused = &entry;
      // Global clipping spreads one bad gradient to every update.
      if (std::byte* gradients = run_.layout.gradients; repeats && gradients != nullptr) {
        if (!is_finite(run_.address(gradients, entry), {1, entry.declared.size()}, 0)) spoilt = &entry;
      }
    }
    const WeightEntry& tensor = spoilt != nullptr ? *spoilt : *refused;
    std::size_t owner = 0;
    while (inventory_.layers[owner].name != tensor.layer) ++owner;

    const bool inherited = repeats && backward_ && backward_->layer > owner;
    const std::string cause =
        inherited ? text("The first gradient that is not finite comes out of ", backward_->name)
                  : text("It arose in ", tensor.layer);
    return {text("step ", step, ": the update of ", tensor.name(), " is not finite. ", cause,
                 ". The step was applied only in part, and all weights are still finite. Lower the learning "
                 "rate, or clip the gradients."),
            step, inherited ? backward_->name : tensor.layer};
  }

  TENON_COLD bool is_finite(const void* first, Extent extent, Index stride) const {
    if (first == nullptr || extent.rows * extent.cols == 0) return true;
    const auto values = static_cast<std::size_t>((extent.rows - 1) * stride + extent.cols);
    const DeviceTensor rows{
        {},
        {'f', run_.layout.scalar_bytes},
        {values},
        static_cast<std::byte*>(const_cast<void*>(first)),  // It is only read.
        [this](void* to, const void* from, std::size_t bytes) { run_.copy(to, from, bytes); }};
    const Index period = std::max(stride, extent.cols);
    bool finite = true;
    rows.saved().each_chunk<double>([&](std::size_t index, std::span<const double> chunk) {
      for (const double value : chunk)
        finite &= static_cast<Index>(index++) % period >= extent.cols || std::isfinite(value);
    });
    return finite;
  }

  DeviceRun& run_;
  const Inventory& inventory_;
  std::optional<NamedCall> forward_;
  std::optional<NamedCall> backward_;
};

}  // namespace detail
}  // namespace tenon
