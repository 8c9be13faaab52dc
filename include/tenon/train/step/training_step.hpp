#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tenon/core/exclusive.hpp"
#include "tenon/core/run/logs.hpp"
#include "tenon/model/weight_store.hpp"
#include "tenon/train/non_finite.hpp"
#include "tenon/train/process_group.hpp"
#include "tenon/train/step/spec.hpp"

namespace tenon::detail {

/// What is done with a batch. The last two only measure the layers' statistics: see Measuring.
enum class Task : std::uint8_t { evaluate, train, recalibrate, refresh };

/// Up to a Batch of one step's samples. A step has several only where gradients are accumulated.
struct MicroBatch {
  Index count = 0;
  bool first = true;
  bool last = true;
};

void check_learning_rate(double rate);

/// Owns a training run's arena, and takes batches through the network. It is the same for every network and
/// backend: a PlannedStep adds the kernels.
class TrainingStep {
 public:
  TrainingStep(const TrainingStep&) = delete;
  TrainingStep& operator=(const TrainingStep&) = delete;
  virtual ~TrainingStep();

  /// Host memory for the next micro-batch, laid out as a slot of the inbox.
  [[nodiscard]] std::byte* open();
  /// Sends what was written there to the device, which may still be at work when this returns.
  void run(Task task, MicroBatch micro);

  /// These wait for the device. `checked_state` also throws a failure, once; the step can then be used again.
  [[nodiscard]] StepState read() const;
  void write(const StepState& state) const;
  StepState checked_state();

  void set_learning_rate(double rate);
  /// The means over the steps, or over the evaluated batches, since `reset`.
  Logs logs(bool training);
  void reset(bool training);
  [[nodiscard]] std::size_t classes_tallied() const {
    return spec.tallies ? static_cast<std::size_t>(spec.classes) : 0;
  }
  [[nodiscard]] ConfusionMatrix confusion(bool training) const;
  void set_confusion(bool training, const ConfusionMatrix& matrix) const;
  [[nodiscard]] std::uint64_t* confusion_counts(bool training) const {
    return in<std::uint64_t>(layout.confusion) + (training ? 0 : spec.confusion_size());
  }

  /// Comes before each training step, and before a checkpoint.
  void notice_changed_weights();
  void check_model() const;
  [[nodiscard]] Exclusive exclusive();

  [[nodiscard]] std::string describe() const;
  TENON_LAZY_ENTRY [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::size_t arena_bytes() const { return arena_.size(); }

  template <class U = std::byte>
  [[nodiscard]] U* in(Region region) const {
    return region.in<U>(arena_.data());
  }

  [[nodiscard]] virtual EngineBase& engine() = 0;
  [[nodiscard]] virtual ProcessGroup& group() = 0;

  const StepSpec& spec;
  const ArenaLayout& layout;
  const std::shared_ptr<WeightStore> store;
  /// It expires with this object.
  const std::shared_ptr<const void> lifetime;
  std::optional<std::int64_t> ignored_label;
  /// Not a virtual function, so that a program which never evaluates does not compile that pass.
  void (*evaluate)(TrainingStep& self, Index samples, std::byte* batch) = nullptr;

  /// Steps sent to the device, and passes begun over training data.
  std::int64_t steps = 0;
  std::uint64_t passes = 0;
  /// The weights' revision when this trainer last changed or examined them.
  std::uint64_t known_revision = 0;
  /// What `fit` last said about the order of its data.
  std::string announced_order;
  /// The last step was applied only in part, so this state must not be checkpointed.
  bool partial = false;
  /// A learning rate that other ranks have yet to hear of, or NaN.
  double new_rate = NAN;

 protected:
  TrainingStep(const StepSpec& planned, const ArenaLayout& places,
               const std::shared_ptr<WeightStore>& weights, double learning_rate);

  [[nodiscard]] std::byte* arena() const { return arena_.data(); }
  [[nodiscard]] std::byte* slot_at(int slot) const {
    return in(layout.inbox) + static_cast<std::size_t>(slot) * layout.slot_bytes();
  }

 private:
  [[nodiscard]] virtual std::byte* open_slot() = 0;
  /// Tells which slot the next job will find them in.
  virtual int send(Index samples) = 0;
  virtual void replay(Job job, FunctionRef<void()> calls) = 0;
  virtual void train(MicroBatch micro, std::byte* batch) = 0;
  virtual void measure(Measuring purpose, Index samples, std::byte* batch) = 0;
  /// Fills in the metrics that follow from the confusion matrix.
  virtual void score_confusion(Logs& logs) const = 0;

  void judge_statistics();
  [[noreturn]] void report(const StepState& failed);

  Buffer arena_;
  Exclusive::Caller caller_{};
  Index latest_count_ = 0;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/train/step/training_step.ipp"
#endif
