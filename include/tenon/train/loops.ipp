#pragma once

#include "tenon/train/loops.hpp"

#include <cstdint>
#include <initializer_list>

#include "tenon/train/batches/batcher.hpp"
#include "tenon/train/fit.hpp"
#include "tenon/train/trainer_state.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED History fit(TrainingStep& step, DataRef data, const FitOptions& options,
                                      std::initializer_list<FitExtra> extras, bool optimised) {
  const Exclusive call = step.exclusive();
  DataRef validation;
  for (const FitExtra& extra : extras) {
    if (extra.validation) validation = extra.validation;
  }
  History history;
  step.group().together([&] {
    step.check_model();
    step.group().align();
    Fit loop{step, data, validation, options};
    for (const FitExtra& extra : extras) {
      if (extra.callback) loop.add(extra.callback);
    }
    loop.run(optimised).epochs.swap(history.epochs);
  });
  return history;
}

TENON_COLD inline Logs read_once(TrainingStep& step, DataRef data, Task task) {
  Logs logs;
  step.group().together([&] {
    std::uint64_t passes = 0;
    logs = read_through(step, *data.open(step, task, passes));
  });
  return logs;
}

TENON_COLD TENON_COMPILED Logs evaluate(TrainingStep& step, DataRef data) {
  const Exclusive call = step.exclusive();
  return read_once(step, data, Task::evaluate);
}

TENON_LAZY_ENTRY TENON_COLD void recalibrate(TrainingStep& step, DataRef data) {
  const Exclusive call = step.exclusive();
  // The first batch replaces the statistics outright, so bad data after it must put them back.
  const Checkpoint before = tensors_of(step, TensorSet::statistics).copy();
  ++step.store->revision;
  try {
    read_once(step, data, Task::recalibrate);
  } catch (...) {
    set_tensors(step, TensorSet::statistics, before);
    throw;
  }
}

TENON_COMPILED void train_step(TrainingStep& step, const AnyElement& element) {
  const Exclusive call = step.exclusive();
  step.group().together([&] {
    Batcher batcher{step, Task::train};
    batcher.add(element, SampleName{[&](Index n) { return text("step ", step.steps + 1, ", sample ", n); }});
    batcher.flush();
  });
}

}  // namespace tenon::detail
