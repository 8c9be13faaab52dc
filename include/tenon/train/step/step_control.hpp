#pragma once

#include <cstdint>

#include "tenon/core/run/step_state.hpp"

// Single-threaded kernels that keep the books, so that the host never has to look in the middle of a step.

namespace tenon::detail {

TENON_KERNEL void add_to(Totals& totals, const Scores& scores, const BatchHeader& batch) {
  totals.sums[0] += scores[0] * static_cast<double>(batch.samples);
  for (int i = 1; i < Scores::size; ++i) totals.sums[i] += scores[i];
  totals.samples += static_cast<double>(batch.samples);
  totals.targets += static_cast<double>(batch.targets);
}

struct BeginStep {
  StepState* state;

  TENON_KERNEL void operator()(Index /*only*/) const {
    state->scores = {};
    state->measuring = Measuring::no;
    state->random = state->seed.fork(static_cast<std::uint64_t>(state->steps));
    state->halted = state->failure != StepState::healthy;
  }
};

/// Between the loss and backward: lets the step go ahead only if the loss is finite.
template <class Rule, class Decay>
struct CommitStep {
  StepState* state;
  const BatchHeader* batch;
  Rule optimizer;
  Decay schedule;

  TENON_KERNEL void operator()(Index /*only*/) const {
    if (state->halted) return;
    state->last_loss = state->scores[0];
    if (!math::is_finite(state->last_loss)) {
      state->failure = StepState::loss_failed;
      state->halted = true;
      return;
    }
    add_to(state->training, state->scores, *batch);
    state->rate = state->scheduled_rate = state->learning_rate * schedule.factor(state->steps);
    ++state->steps;
    state->trained_samples += static_cast<double>(batch->samples);
    if constexpr (requires { optimizer.rate(1.0, 1); })
      state->rate = optimizer.rate(state->rate, state->steps);
  }
};

struct BeginCalibration {
  StepState* state;
  const BatchHeader* batch;
  Measuring purpose;

  TENON_KERNEL void operator()(Index /*only*/) const {
    state->random = state->seed.fork(~static_cast<std::uint64_t>(state->evaluation.samples));
    state->evaluation.samples += static_cast<double>(batch->samples);
    state->measuring = purpose;
  }
};

/// Ends a micro-batch. If it is the first to fail, copies its batch, for the host to find the layer to blame.
struct KeepFailedBatch {
  StepState* state;
  const std::uint64_t* batch;
  std::uint64_t* copy;
  Index words;
  Index samples;

  TENON_KERNEL void operator()(Index /*only*/) const {
    const bool failed = state->failure != StepState::healthy || !math::is_finite(state->scores[0]);
    if (!failed || state->failed_samples > 0) return;
    state->failed_samples = samples;
    for (Index i = 0; i < words; ++i) copy[i] = batch[i];
  }
};

struct CommitEvaluation {
  StepState* state;
  const BatchHeader* batch;

  TENON_KERNEL void operator()(Index /*only*/) const { add_to(state->evaluation, state->scores, *batch); }
};

}  // namespace tenon::detail
