#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/train/batches/batch_source.hpp"
#include "tenon/train/fit_options.hpp"
#include "tenon/train/progress.hpp"

namespace tenon::detail {

/// All that one call of `fit` knows.
struct RunState {
  TENON_COLD RunState(TrainingStep& trained, BatchSource& data, const FitOptions& given)
      : step{trained}, source{data}, options{given} {
    if (step.group().rank() > 0) options.log = nullptr;
    for (const std::string_view name : step.spec.names) names.push_back(text(name));
  }
  RunState(const RunState&) = delete;
  RunState& operator=(const RunState&) = delete;
  /// Last in, first out, since callbacks may stack signal handlers.
  TENON_COLD ~RunState() {
    while (!hooks.empty()) hooks.pop_back();
  }

  [[nodiscard]] int epoch() const { return static_cast<int>(history.epochs.size()) + (in_epoch ? 1 : 0); }
  [[nodiscard]] bool stopping() const { return !stopped_by.empty(); }
  [[nodiscard]] bool finished() const { return !in_epoch && (stopping() || epoch() >= options.epochs); }

  [[nodiscard]] TENON_COLD bool logs_value(std::string_view name) const {
    for (const std::string& logged : names) {
      if (logged == name) return true;
    }
    return false;
  }

  TENON_COLD void note(const std::string& line) {
    if (progress) return progress->note(line);
    if (options.log != nullptr) *options.log << line << std::endl;
  }

  /// From the seed on the device, which all ranks share and a checkpoint keeps.
  [[nodiscard]] Random data_random() const {
    constexpr std::uint64_t beyond_any_step = std::uint64_t{1} << 62;
    return step.read().seed.fork(beyond_any_step);
  }

  TENON_COLD void set_shuffle(bool wanted) const {
    source.shuffle.reset();
    if (wanted && source.layout.order == Order::random_access) source.shuffle = data_random();
  }

  TrainingStep& step;
  BatchSource& source;
  FitOptions options;
  std::vector<std::unique_ptr<Hooks>> hooks;
  /// What each epoch logs.
  std::vector<std::string> names;
  History history;
  std::optional<Progress> progress;
  double starting_rate = 0;
  /// The callback that is running, and the one that called `stop`.
  std::string_view speaker;
  std::string stopped_by;

  /// The checkpoint to continue from, and how. A program that offers none does not compile that.
  std::shared_ptr<const Checkpoint> offered;
  void (*resume)(RunState& run, const Checkpoint& from) = nullptr;

  bool in_epoch = false;
  /// What the epoch in progress has taken so far, and whether only its validation is left.
  std::int64_t epoch_steps = 0;
  std::int64_t epoch_samples = 0;
  std::uint64_t epoch_elements = 0;
  bool trained = false;
  /// Its statistics have been measured, if they are to be.
  bool refreshed = false;
};

}  // namespace tenon::detail
