#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tenon/train/device_run.hpp"

namespace tenon::detail {

/// Whether a tensor of statistics still holds the constant that it was made with.
template <class T>
TENON_COLD bool is_untouched(DeviceRun& run, const WeightEntry& entry) {
  constexpr Index at_once = 256;
  std::array<T, at_once> values{};
  const std::byte* const first = run.address(run.layout.weights, entry);
  for (Index done = 0; done < entry.declared.size(); done += at_once) {
    const Index count = std::min(at_once, entry.declared.size() - done);
    run.copy(values.data(), first + done * Index{sizeof(T)}, static_cast<std::size_t>(count) * sizeof(T));
    if (std::count(values.begin(), values.begin() + count, entry.declared.initializer.centre) < count)
      return false;
  }
  return true;
}

/// Tells each layer whether its moving statistics were learned elsewhere, and so deserve trust, or are mere
/// starting values. It follows any change to the weights that the trainer's own steps did not make.
TENON_COLD inline void judge_statistics(DeviceRun& run) {
  const RunLayout& layout = run.layout;
  if (layout.learned_statistics == nullptr) return;
  std::size_t current = SIZE_MAX;
  std::uint8_t learned = 0;
  bool all_untouched = true;
  layout.inventory.each_statistic([&](std::size_t layer, const WeightEntry& entry) {
    if (std::exchange(current, layer) != layer) learned = 0;
    if (!(layout.scalar_bytes == sizeof(float) ? is_untouched<float> : is_untouched<double>)(run, entry))
      learned = 1, all_untouched = false;
    run.copy(layout.learned_statistics + layer, &learned, 1);
  });
  if (!all_untouched) return;
  StepState state = run.read();
  state.trained_samples = 0;
  run.write(state);
}

}  // namespace tenon::detail
