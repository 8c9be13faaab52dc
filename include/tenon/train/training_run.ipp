#pragma once

#include "tenon/train/training_run.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tenon/train/run_archive.hpp"

namespace tenon {

TENON_COMPILED const FitOptions& TrainingRun::options() const { return state.options; }
TENON_COMPILED int TrainingRun::epoch() const { return state.epoch(); }
TENON_COMPILED bool TrainingRun::in_epoch() const { return state.in_epoch; }
TENON_COMPILED std::int64_t TrainingRun::steps() const { return state.step.steps; }
TENON_COMPILED bool TrainingRun::finished() const { return state.finished(); }

TENON_COLD TENON_COMPILED Logs TrainingRun::logs() const {
  return state.in_epoch || state.history.epochs.empty() ? state.step.logs(true) : state.history.epochs.back();
}
TENON_COMPILED const History& TrainingRun::history() const { return state.history; }
TENON_COMPILED const std::vector<std::string>& TrainingRun::names() const { return state.names; }

TENON_COMPILED double TrainingRun::learning_rate() const { return state.step.read().learning_rate; }
TENON_COMPILED void TrainingRun::set_learning_rate(double rate) { state.step.set_learning_rate(rate); }

TENON_COMPILED void TrainingRun::stop() { state.stopped_by = state.speaker; }
TENON_COMPILED bool TrainingRun::stopping() const { return state.stopping(); }
TENON_COMPILED void TrainingRun::note(const std::string& line) { state.note(line); }

TENON_LAZY_ENTRY TENON_COLD Checkpoint TrainingRun::checkpoint() {
  return detail::RunArchive<>{state}.save();
}

TENON_LAZY_ENTRY TENON_COLD void TrainingRun::offer(Checkpoint from) {
  using RunArchive = detail::RunArchive<>;
  if (const auto reach = RunArchive::reach(from); state.offered && reach <= RunArchive::reach(*state.offered))
    return;
  state.offered = std::make_shared<const Checkpoint>(std::move(from));
  state.resume = [](detail::RunState& run, const Checkpoint& chosen) { RunArchive{run}.restore(chosen); };
}

}  // namespace tenon
