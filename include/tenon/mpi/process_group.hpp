#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tenon/mpi/world.hpp"
#include "tenon/train/step/training_step.hpp"

namespace tenon::detail {

/// What passes between a batch source and the votes on steps, which its Batcher sets off.
struct Tally {
  /// This rank's side of the next vote.
  bool continues = true;
  std::uint64_t elements = 0;
  /// The outcome, summed over votes but for the last field.
  std::uint64_t votes = 0;
  Index all_samples = 0;
  std::uint64_t all_elements = 0;
  bool any_continues = true;
  /// Of the latest vote.
  bool training = false;
};

/// A Trainer's dealings with those of the other ranks, as far as they are the same for every backend.
class MpiGroup : public ProcessGroup {
 public:
  MpiGroup(TrainingStep& step, std::size_t bucket_bytes);

  void together(FunctionRef<void()> work) override;
  void align() override;
  [[nodiscard]] int rank() const override { return world_.rank; }
  [[nodiscard]] int size() const override { return world_.ranks; }
  std::unique_ptr<Hooks> hooks_of(const AnyCallback& callback, TrainingRun& run) override;
  std::unique_ptr<Hooks> consensus() override;

  bool agree(BatchHeader& header, bool first, bool training) override;
  /// A key that never comes again is never recorded. Ranks would record different steps, which NCCL forbids.
  std::uint64_t job_key(std::uint64_t /*key*/) override { return ++jobs_; }

  Tally tally;

 protected:
  World& world_ = World::get();
  TrainingStep& step_;
  /// In scalars.
  Index bucket_;

 private:
  void broadcast(std::byte* memory, std::size_t size);
  void vote_on_step(const BatchHeader& own, bool training);

  /// Of the whole step, over all ranks.
  BatchHeader whole_;
  std::uint64_t jobs_ = 0;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/mpi/process_group.ipp"
#endif
