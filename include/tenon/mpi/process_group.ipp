#pragma once

#include "tenon/mpi/process_group.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "tenon/mpi/callbacks.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED MpiGroup::MpiGroup(TrainingStep& step, std::size_t bucket_bytes)
    : step_{step}, bucket_{static_cast<Index>(bucket_bytes / step.spec.scalar_bytes)} {
  if (bucket_bytes < 64 || bucket_bytes > std::size_t{1} << 30)
    fail("DataParallel: bucket_bytes must be from 64 to 2^30, not ", bucket_bytes);
  world_.vote(Ballot{Occasion::start});
}

TENON_COMPILED void MpiGroup::together(FunctionRef<void()> work) { world_.together(work); }

TENON_COLD TENON_COMPILED void MpiGroup::align() {
  const Ballot own{.samples = bucket_, .elements = step_.spec.weight_bytes()};
  for (const Ballot& other : world_.vote(own)) {
    if (other.samples != own.samples || other.elements != own.elements)
      fail("the ranks differ in their networks or their bucket_bytes");
  }
  step_.notice_changed_weights();
  broadcast(step_.store->data(), step_.spec.weight_bytes());
  broadcast(step_.in(step_.layout.learned_statistics), step_.layout.learned_statistics.bytes);
  StepState state = step_.read();
  world_.broadcast(&state.seed, sizeof state.seed);
  world_.broadcast(&state.learning_rate, sizeof state.learning_rate);
  world_.broadcast(&state.trained_samples, sizeof state.trained_samples);
  step_.write(state);
}

TENON_COLD TENON_COMPILED std::unique_ptr<Hooks> MpiGroup::hooks_of(const AnyCallback& callback,
                                                                    TrainingRun& run) {
  return callback.writes_output ? std::make_unique<OnFirstRank>(callback, run) : callback.hooks(run);
}

TENON_COLD TENON_COMPILED std::unique_ptr<Hooks> MpiGroup::consensus() {
  return std::make_unique<Consensus>();
}

TENON_COMPILED bool MpiGroup::agree(BatchHeader& header, bool first, bool training) {
  if (first) vote_on_step(header, training);
  header = {header.first_sample + whole_.first_sample, whole_.samples, whole_.targets, whole_.own_samples};
  return whole_.samples > 0;
}

/// Of the backend's memory, a chunk at a time.
TENON_COLD TENON_COMPILED void MpiGroup::broadcast(std::byte* memory, std::size_t size) {
  std::vector<std::byte> chunk(std::min(size, SavedArray::chunk_bytes));
  for (std::size_t done = 0; done < size; done += chunk.size()) {
    const std::size_t bytes = std::min(chunk.size(), size - done);
    step_.store->device->copy(chunk.data(), memory + done, bytes);
    world_.broadcast(chunk.data(), bytes);
    step_.store->device->copy(memory + done, chunk.data(), bytes);
  }
}

TENON_COMPILED void MpiGroup::vote_on_step(const BatchHeader& own, bool training) {
  const auto ballots = world_.vote(Ballot{.occasion = training ? Occasion::training : Occasion::evaluation,
                                          .continues = tally.continues,
                                          .samples = own.samples,
                                          .targets = own.targets,
                                          .elements = std::exchange(tally.elements, 0)});
  whole_ = BatchHeader{.own_samples = own.samples};
  for (int rank = 0; const Ballot& ballot : ballots) {
    // Dropout's numbers follow a sample's place in the step, so each rank draws different ones.
    if (rank++ == world_.rank) whole_.first_sample = whole_.samples;
    whole_.samples += ballot.samples;
    whole_.targets += ballot.targets;
    tally.all_elements += ballot.elements;
  }
  ++tally.votes;
  tally.all_samples += whole_.samples;
  tally.any_continues = std::ranges::any_of(ballots, &Ballot::continues);
  tally.training = training;
}

}  // namespace tenon::detail
