#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "tenon/model/layer_names.hpp"
#include "tenon/model/weight_store.hpp"
#include "tenon/train/non_finite.hpp"

namespace tenon::detail {

/// Healthy steps look at no layer's output. After a failure the step is repeated, and this looks at them all.
class NonFiniteFinder final : public Observer {
 public:
  explicit NonFiniteFinder(const WeightStore& store) : store_{store}, inventory_{store.inventory} {}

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

  /// `offset` is that of the weight whose update was refused. `gradients` is null unless they are retained.
  [[nodiscard]] TENON_COLD NonFinite blame_gradient(std::int64_t step, Index offset,
                                                    std::byte* gradients) const {
    // The step has moved some weights. If that spoils its repetition from the start, it shows nothing.
    const bool repeats = !forward_;
    const WeightEntry* refused = nullptr;
    const WeightEntry* spoilt = nullptr;
    for (const WeightEntry& entry : inventory_.weights) {
      if (!entry.declared.trainable) continue;
      if (entry.offset <= offset) refused = &entry;
      // Global clipping spreads one bad gradient to every update.
      if (repeats && gradients != nullptr &&
          !is_finite(store_.address(gradients, entry), {1, entry.declared.size()}, 0))
        spoilt = &entry;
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

 private:
  TENON_COLD bool is_finite(const void* first, Extent extent, Index stride) const {
    if (first == nullptr || extent.rows * extent.cols == 0) return true;
    const Index period = std::max(stride, extent.cols);
    return store_.all_of(
        static_cast<const std::byte*>(first), (extent.rows - 1) * stride + extent.cols, window_,
        [&](Index i, double value) { return i % period >= extent.cols || std::isfinite(value); });
  }

  const WeightStore& store_;
  const Inventory& inventory_;
  ScalarArray window_{static_cast<Index>(SavedArray::chunk_bytes / store_.scalar_bytes), store_.scalar_bytes};
  std::optional<NamedCall> forward_;
  std::optional<NamedCall> backward_;
};

}  // namespace tenon::detail
