#pragma once

#include <cstdint>
#include <memory>

#include "tenon/core/function_ref.hpp"
#include "tenon/core/run/step_state.hpp"
#include "tenon/train/callback.hpp"

namespace tenon::detail {

class TrainingStep;

/// The processes that train together. This one is a group of one: mpi/process_group.hpp has the other.
class ProcessGroup {
 public:
  ProcessGroup() = default;
  ProcessGroup(const auto& /*options*/, TrainingStep& /*step*/, const auto& /*policy*/, auto& /*engine*/) {}
  virtual ~ProcessGroup() = default;

  // Around the loops.

  /// If `work` throws in any process, it throws in all.
  virtual void together(FunctionRef<void()> work) { work(); }
  /// Gives every process the weights, the learning rate and the seed of the first.
  virtual void align() {}
  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }
  /// This process's part of a callback.
  virtual std::unique_ptr<Hooks> hooks_of(const AnyCallback& callback, TrainingRun& run) {
    return callback.hooks(run);
  }
  /// Follows all callbacks, and makes what those of any process have decided hold for all. It may be null.
  virtual std::unique_ptr<Hooks> consensus() { return nullptr; }

  // Before a micro-batch.

  /// Makes its header speak of all the processes' samples. False if none has any.
  virtual bool agree(BatchHeader& /*header*/, bool /*first*/, bool /*training*/) { return true; }
  virtual std::uint64_t job_key(std::uint64_t key) { return key; }

  // Within it.

  virtual void remember_statistics() {}
  virtual void average_statistics(const BatchHeader* /*header*/) {}
  /// In a process whose micro-batch is `empty`, it also takes the place of forward and backward.
  virtual void begin_scores(bool /*training*/, bool /*empty*/) {}
  virtual void sum_pooled() {}
  /// In training, the step's last backward pass follows.
  virtual void sum_scores(bool /*training*/) {}
  virtual void sum_gradients() {}
};

}  // namespace tenon::detail
