#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tenon/core/text_table.hpp"
#include "tenon/model/layer_names.hpp"
#include "tenon/train/step/training_step.hpp"

namespace tenon::detail {

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Times each layer of the steps that it observes. A composite is charged only what its children are not.
TENON_LAZY class LayerTimer final : public Observer {
 public:
  explicit LayerTimer(const TrainingStep& step) : step_{step} {}

  TENON_COLD void begin() override {
    const double spent = lap();
    if (!open_.empty()) open_.back().seconds[0] += spent;
    if (open_.empty() && in_step_) rest_ += spent;
    in_step_ = true;
    open_.emplace_back();
  }

  TENON_COLD void kernel(std::string_view name, double operations) override {
    if (open_.empty()) return;
    open_.back().add_kernel(name);
    open_.back().operations += operations;
  }

  TENON_COLD void end(const LayerCall& call) override {
    Cost spent = std::move(open_.back());
    open_.pop_back();
    Cost& total = costs_[{call.first, call.layers, call.kind}];
    total.call = call;
    spent.seconds[0] += lap();
    if (call.backward && call.layers > 0) std::swap(spent.seconds[0], spent.seconds[1]);
    total += spent;
  }

  /// Whatever followed the last layer is the optimizer's.
  TENON_COLD void end_step() {
    rest_ += lap();
    in_step_ = false;
    ++steps_;
  }

  [[nodiscard]] int steps() const { return steps_; }

  [[nodiscard]] TENON_COLD std::string table(const std::string& device) const {
    Cost whole{.seconds = {0, rest_}};
    for (const auto& [key, cost] : costs_) whole += cost;
    whole.kernels.clear();
    // A merge comes after the layers that it joins.
    std::map<std::tuple<std::size_t, int, std::string>, Cost> ordered;
    for (const auto& [key, cost] : costs_) {
      const NamedCall named = name_of(cost.call, step_.store->inventory);
      if (named.wraps && cost.total() < whole.total() / 100) continue;
      ordered[{named.layer + std::max(cost.call.layers, 1), cost.call.layers, named.name}] += cost;
    }

    std::vector<TextRow> rows{{"Layer", "Device", "Kernel", "Forward ms", "Backward ms", "Share", "GFLOP/s"}};
    const auto add = [&](const std::string& name, const std::string& place, const Cost& cost) {
      std::string kernels;
      for (const std::string_view kernel : cost.kernels) kernels += text(kernels.empty() ? "" : ", ", kernel);
      const auto milliseconds = [&](double seconds) {
        return seconds > 0 ? fixed_text(1e3 * seconds / steps_, 3) : "";
      };
      rows.push_back({name, place, kernels.empty() ? "-" : kernels, milliseconds(cost.seconds[0]),
                      milliseconds(cost.seconds[1]), fixed_text(100 * cost.total() / whole.total(), 1) + '%',
                      cost.operations > 0 ? fixed_text(cost.operations / cost.total() / 1e9, 1) : ""});
    };
    for (const auto& [key, cost] : ordered) add(std::get<2>(key), device, cost);
    if (!step_.layout.eager) add("optimizer", device, {.seconds = {0, rest_}});
    add("whole step", device, whole);
    return table_text(rows, 3);
  }

 private:
  struct Cost {
    /// Forward and backward.
    std::array<double, 2> seconds{};
    double operations = 0;
    std::vector<std::string_view> kernels{};
    LayerCall call{};

    [[nodiscard]] double total() const { return seconds[0] + seconds[1]; }
    TENON_COLD void operator+=(const Cost& more) {
      seconds = {seconds[0] + more.seconds[0], seconds[1] + more.seconds[1]};
      operations += more.operations;
      for (const std::string_view name : more.kernels) add_kernel(name);
    }
    TENON_COLD void add_kernel(std::string_view name) {
      for (const std::string_view known : kernels) {
        if (known == name) return;
      }
      kernels.push_back(name);
    }
  };

  /// The time since the last call, once the device has caught up.
  double lap() {
    if (step_.spec.asynchronous) static_cast<void>(step_.read());
    const double now = seconds_now();
    return now - std::exchange(last_, now);
  }

  const TrainingStep& step_;
  std::vector<Cost> open_;
  std::map<std::tuple<int, int, std::string_view>, Cost> costs_;
  double last_ = 0;
  double rest_ = 0;
  bool in_step_ = false;
  int steps_ = 0;
};

}  // namespace tenon::detail
