#pragma once

#include <cstddef>

#include "tenon/mpi/buckets.hpp"
#include "tenon/mpi/link.hpp"
#include "tenon/mpi/process_group.hpp"
#include "tenon/mpi/statistics.hpp"

namespace tenon::detail {

template <class U>
struct Clear {
  U* values;

  TENON_KERNEL void operator()(Index i) const { values[i] = 0; }
};

/// Adds the sums within a step, which go through the backend's Link.
template <class B>
class LinkedGroup final : public MpiGroup {
  using T = typename B::Scalar;

 public:
  LinkedGroup(const auto& options, TrainingStep& step, const B& policy, typename B::Engine& engine)
      : MpiGroup{step, options.bucket_bytes},
        engine_{engine},
        link_{policy, engine, static_cast<std::size_t>(trainable() / bucket_ + 1)},
        buckets_{link_,
                 step.store->inventory.weights,
                 {gradients(), static_cast<std::size_t>(trainable())},
                 bucket_},
        statistics_{step.store->inventory, step.store->data<T>(), trainable(),
                    step.in<T>(step.layout.old_statistics)} {}

  template <class Sink>
  auto watch(Sink sink) {
    return WatchedSink<Sink, decltype(buckets_)>{sink, &buckets_};
  }

  void remember_statistics() override { statistics_.remember(engine_); }
  void average_statistics(const BatchHeader* header) override { statistics_.average(engine_, link_, header); }

  void begin_scores(bool training, bool empty) override {
    scoring_ = true;
    // Only rank 0 carries the earlier counts into the sum.
    if (step_.spec.tallies && world_.rank > 0)
      clear(step_.confusion_counts(training), step_.spec.confusion_size());
    if (!empty) return;
    if (training) clear(gradients(), trainable());
    if (step_.spec.pools_batch) {
      clear(state()->pooled.values, 2);
      sum_pooled();
    }
  }

  /// Not when a failed batch is repeated, which each rank does by itself.
  void sum_pooled() override {
    if (scoring_) link_.sum(state()->pooled.values, 2);
  }

  void sum_scores(bool training) override {
    scoring_ = false;
    link_.sum(state()->scores.values, std::ssize(step_.spec.names));
    if (step_.spec.tallies) link_.sum(step_.confusion_counts(training), step_.spec.confusion_size());
    if (training) buckets_.open();
  }

  void sum_gradients() override { buckets_.finish(); }

 private:
  [[nodiscard]] Index trainable() const { return step_.spec.counts.trainable; }
  [[nodiscard]] T* gradients() const { return step_.in<T>(step_.layout.gradients); }
  [[nodiscard]] StepState* state() const { return step_.in<StepState>(step_.layout.state); }
  template <class U>
  void clear(U* values, Index count) {
    engine_.for_each_index(count, Clear<U>{values});
  }

  typename B::Engine& engine_;
  Link<B> link_;
  Buckets<T, Link<B>> buckets_;
  Statistics<T> statistics_;
  bool scoring_ = false;
};

}  // namespace tenon::detail
