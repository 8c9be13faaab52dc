#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tenon/model/weight_store.hpp"
#include "tenon/mpi/batch_source.hpp"
#include "tenon/mpi/buckets.hpp"
#include "tenon/mpi/callbacks.hpp"
#include "tenon/mpi/link.hpp"
#include "tenon/mpi/statistics.hpp"

namespace tenon::detail {

template <class U>
struct Clear {
  U* values;

  TENON_KERNEL void operator()(Index i) const { values[i] = 0; }
};

/// A Trainer's dealings with those of the other ranks. `Alone` lists the places where it is called.
template <class Plan>
class Peers {
  using B = typename Plan::B;
  using T = typename Plan::T;

 public:
  Peers(const typename Plan::Processes& options, WeightStore<B>& store, typename B::Engine& engine,
        std::byte* arena)
      : engine_{engine},
        arena_{arena},
        bucket_{checked_bucket(options.bucket_bytes)},
        link_{store.policy, engine, static_cast<std::size_t>(Plan::trainable / bucket_ + 1)},
        buckets_{link_, store.inventory.weights, {in<T>(Plan::gradients), Plan::trainable}, bucket_},
        statistics_{store.inventory, store.data(), Plan::trainable, in<T>(Plan::old_statistics)} {}

  static decltype(auto) together(const auto& work) { return World::get().together(work); }

  /// Gives every rank the weights, the learning rate and the seed of rank 0.
  TENON_COLD void align(TrainerCore& core) {
    const Ballot own{.samples = bucket_, .elements = Plan::Model::weight_bytes};
    for (const Ballot& other : world_.vote(own)) {
      if (other.samples != own.samples || other.elements != own.elements)
        fail("the ranks differ in their networks or their bucket_bytes");
    }
    core.notice_changed_weights();
    broadcast(core, core.layout.weights, Plan::Model::weight_bytes);
    broadcast(core, in<std::byte>(Plan::learned_statistics), Plan::learned_statistics.bytes);
    StepState state = core.read();
    world_.broadcast(&state.seed, sizeof state.seed);
    world_.broadcast(&state.learning_rate, sizeof state.learning_rate);
    world_.broadcast(&state.trained_samples, sizeof state.trained_samples);
    core.write(state);
  }

  auto supply(auto& data, std::uint64_t& passes, auto make_feed) {
    return detail::shared_supply(data, passes, make_feed, tally_);
  }

  [[nodiscard]] FitOptions own(FitOptions options) const {
    if (world_.rank > 0) options.log = nullptr;
    return options;
  }

  template <class Given>
  static std::unique_ptr<Hooks> hooks(Given& callback, TrainingRun& run) {
    if constexpr (WritesOutput<Given>) {
      return std::make_unique<OnFirstRank>(callback, run);
    } else {
      return hooks_of(callback, run);
    }
  }

  void moderate(auto& run) const {
    run.add(std::make_unique<Consensus>());
    // mpirun gives its ranks a terminal even when its own output is a file.
    if (world_.ranks > 1) run.redraws = false;
  }

  /// Makes a piece's header speak of all the ranks' samples. False if none has any.
  bool agree(BatchHeader& header, bool first, bool training) {
    if (first) vote_on_step(header, training);
    header = {header.first_sample + step_.first_sample, step_.samples, step_.targets, step_.own_samples};
    return step_.samples > 0;
  }

  /// A key that never comes again is never recorded. Ranks would record different steps, which NCCL forbids.
  std::uint64_t job_key(std::uint64_t /*key*/) { return ++jobs_; }

  template <class Sink>
  auto watch(Sink sink) {
    return WatchedSink<Sink, decltype(buckets_)>{sink, &buckets_};
  }

  void remember_statistics() { statistics_.remember(engine_); }
  void average_statistics(const BatchHeader* header) { statistics_.average(engine_, link_, header); }

  /// On a rank whose piece is `empty`, it also takes the place of forward and backward.
  void begin_scores(bool training, bool empty) {
    scoring_ = true;
    // Only rank 0 carries the earlier counts into the sum.
    if (Plan::tallies && world_.rank > 0) clear(confusion(training), Plan::confusion_size);
    if (!empty) return;
    if (training) clear(in<T>(Plan::gradients), Plan::trainable);
    if constexpr (Plan::pools_batch) {
      clear(pooled(), 2);
      sum_pooled();
    }
  }

  /// Not when a failed batch is repeated, which each rank does by itself.
  void sum_pooled() {
    if (scoring_) link_.sum(pooled(), 2);
  }

  /// In training, the step's last backward pass follows.
  void sum_scores(bool training) {
    scoring_ = false;
    link_.sum(in<StepState>(Plan::state)->scores.values, 1 + Plan::Metrics::size);
    if constexpr (Plan::tallies) link_.sum(confusion(training), Plan::confusion_size);
    if (training) buckets_.open();
  }

  void sum_gradients() { buckets_.finish(); }

 private:
  static Index checked_bucket(std::size_t bytes) {
    if (bytes < 64 || bytes > std::size_t{1} << 30)
      fail("DataParallel: bucket_bytes must be from 64 to 2^30, not ", bytes);
    World::get().vote(Ballot{Occasion::start});
    return static_cast<Index>(bytes / sizeof(T));
  }

  /// Of the backend's memory, a chunk at a time.
  TENON_COLD void broadcast(TrainerCore& core, std::byte* memory, std::size_t size) {
    std::vector<std::byte> chunk(std::min(size, SavedArray::chunk_bytes));
    for (std::size_t done = 0; done < size; done += chunk.size()) {
      const std::size_t bytes = std::min(chunk.size(), size - done);
      core.copy(chunk.data(), memory + done, bytes);
      world_.broadcast(chunk.data(), bytes);
      core.copy(memory + done, chunk.data(), bytes);
    }
  }

  void vote_on_step(const BatchHeader& own, bool training) {
    const auto ballots = world_.vote(Ballot{.occasion = training ? Occasion::training : Occasion::evaluation,
                                            .continues = tally_.continues,
                                            .samples = own.samples,
                                            .targets = own.targets,
                                            .elements = std::exchange(tally_.elements, 0)});
    step_ = BatchHeader{.own_samples = own.samples};
    for (int rank = 0; const Ballot& ballot : ballots) {
      // Dropout's numbers follow a sample's place in the step, so each rank draws different ones.
      if (rank++ == world_.rank) step_.first_sample = step_.samples;
      step_.samples += ballot.samples;
      step_.targets += ballot.targets;
      tally_.all_elements += ballot.elements;
    }
    ++tally_.votes;
    tally_.all_samples += step_.samples;
    tally_.any_continues = std::ranges::any_of(ballots, &Ballot::continues);
    tally_.training = training;
  }

  template <class U>
  [[nodiscard]] U* in(Region region) const {
    return region.in<U>(arena_);
  }
  [[nodiscard]] double* pooled() const { return in<StepState>(Plan::state)->pooled.values; }
  [[nodiscard]] std::uint64_t* confusion(bool training) const {
    return in<std::uint64_t>(Plan::confusion) + (training ? 0 : Plan::confusion_size);
  }
  template <class U>
  void clear(U* values, Index count) {
    engine_.for_each_index(count, Clear<U>{values});
  }

  World& world_ = World::get();
  typename B::Engine& engine_;
  std::byte* arena_;
  Index bucket_;
  Link<B> link_;
  Buckets<T, Link<B>> buckets_;
  Statistics<T> statistics_;
  Tally tally_;
  BatchHeader step_;
  std::uint64_t jobs_ = 0;
  bool scoring_ = false;
};

}  // namespace tenon::detail
