#pragma once

#include "tenon/mpi/batch_source.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "tenon/train/batches/batcher.hpp"

namespace tenon::detail {

/// A rank's share of a data set. Each `next` is one step on every rank, with or without samples.
class SharedSource final : public BatchSource {
 public:
  TENON_COLD SharedSource(MpiGroup& group, TrainingStep& step, Task task, std::unique_ptr<AnyDataset> share,
                          bool sharded, std::uint64_t& passes)
      : reader_{std::move(share), passes}, batcher_{step, task}, sharded_{sharded}, tally_{group.tally = {}} {
    layout = share_.layout;
    const auto samples = static_cast<Index>(std::exchange(layout.samples, 0));
    for (const Ballot& ballot : world_.vote(
             Ballot{.occasion = Occasion::data, .samples = samples, .elements = share_.size_hint()})) {
      size_ = (sharded_ ? size_ : 0) + ballot.elements;
      layout.samples = (sharded_ ? layout.samples : 0) + static_cast<std::uint64_t>(ballot.samples);
    }
    recipe = world_.copy_of(share_.recipe);  // Rank 0's is the one in a checkpoint.
  }

  void start(Index samples) override {
    batcher_.start(samples);
    samples_ = samples;
  }

  bool next() override {
    const Tally before = tally_;
    tally_.continues = !ended_;
    while (!ended_ && tally_.votes == before.votes) take_one();
    if (tally_.votes == before.votes) batcher_.stand_by();
    samples_ += tally_.all_samples - before.all_samples;
    advanced = tally_.all_elements - before.all_elements;
    if (!tally_.any_continues) ended_ = false, begun_ = false;
    if (sharded_ && tally_.training) gather_positions();
    return tally_.any_continues;
  }

  [[nodiscard]] Index samples() const override { return samples_; }
  [[nodiscard]] std::size_t size_hint() const override { return size_; }

  /// Rank 0 is never short of an element that another has, so its place in dealt data stands for all.
  [[nodiscard]] TENON_COLD Bookmark bookmark() const override {
    const Bookmark own = reader_.bookmark();
    return sharded_ && begun_ ? Bookmark{own.first_pass, 1, positions_} : own;
  }

  TENON_COLD void seek(const Bookmark& bookmark) override {
    begun_ = bookmark.taken > 0;
    if (begun_ && sharded_ != (!bookmark.position.empty() && bookmark.position[0] == list_of_positions)) {
      fail("cannot resume in mid-pass: the checkpoint's data was ", sharded_ ? "not " : "",
           "Sharded, and this run's is", sharded_ ? "" : " not");
    }
    reader_.seek(sharded_ && begun_ ? own_bookmark(bookmark) : bookmark);
  }

 private:
  /// Starts a position that has, for each rank: its elements taken, the length of its position, and that.
  static constexpr std::uint64_t list_of_positions = UINT64_MAX;

  void take_one() {
    const auto asked = waited ? Clock::now() : Clock::time_point{};
    ended_ = !reader_.next(shuffle, [&](const AnyElement& element) {
      if (waited) *waited += Clock::now() - asked;
      if (!std::exchange(begun_, true)) {
        compare(element);
        if (!sharded_ && world_.rank > 0) return;
      }
      ++tally_.elements;
      batcher_.add(element, reader_);
    });
    tally_.continues = !ended_;
    if (ended_) batcher_.flush();
  }

  TENON_COLD void compare(const AnyElement& first) {
    Random hash;
    each_value(first.input, 0, first.input.size,
               [&](Index /*i*/, double value) { hash = hash.fork(std::bit_cast<std::uint64_t>(value)); });
    const Ballot own{.occasion = Occasion::data, .elements = share_.size_hint(), .fingerprint = hash.bits(0)};
    const bool same = std::ranges::all_of(world_.vote(own), [&](const Ballot& other) {
      return other.fingerprint == own.fingerprint && other.elements == own.elements;
    });
    if (!sharded_ && !same) {
      fail(
          "the ranks' data sets differ in their size or their first element. Give all the same data and "
          "seeds, for the Trainer to deal out, or write Sharded{data} if each has its own share");
    }
    if (sharded_ && same && world_.ranks > 1) {
      fail(
          "the data is Sharded, but has the same size and first element on every rank. Give each rank its "
          "own share, or leave out Sharded");
    }
  }

  /// After every step, since rank 0 alone decides when to save.
  void gather_positions() {
    const Bookmark own = reader_.bookmark();
    Position own_part{own.taken, own.position.size()};
    own_part.insert(own_part.end(), own.position.begin(), own.position.end());
    if (world_.rank == 0) own_part.insert(own_part.begin(), list_of_positions);
    world_.vote(Ballot{Occasion::message});
    positions_ = world_.concatenate(own_part);
  }

  TENON_COLD Bookmark own_bookmark(const Bookmark& all) {
    positions_ = all.position;
    Bookmark own{all.first_pass};
    int ranks = 0;
    for (auto at = positions_.begin() + 1; at != positions_.end(); ++ranks) {
      Start::check(positions_.end() - at >= 2 && std::cmp_less_equal(at[1], positions_.end() - at - 2));
      const auto end = at + 2 + static_cast<std::ptrdiff_t>(at[1]);
      if (ranks == world_.rank) own = {all.first_pass, at[0], {at + 2, end}};
      at = end;
    }
    if (ranks != world_.ranks) {
      fail("cannot resume: the checkpoint stands within data that was Sharded over ", ranks,
           " ranks, but this job has ", world_.ranks);
    }
    ended_ = own.taken == 0;
    return own;
  }

  World& world_ = World::get();
  DataReader reader_;
  const AnyDataset& share_ = reader_.data();
  Batcher batcher_;
  bool sharded_;
  Tally& tally_;
  std::size_t size_ = 0;
  Index samples_ = 0;
  Position positions_;
  /// The ranks are within a pass, and this one has come to the end of its share.
  bool begun_ = false;
  bool ended_ = false;
};

TENON_COLD TENON_COMPILED std::unique_ptr<BatchSource> shared_source(MpiGroup& group, TrainingStep& step,
                                                                     Task task,
                                                                     std::unique_ptr<AnyDataset> share,
                                                                     bool sharded, std::uint64_t& passes) {
  return std::make_unique<SharedSource>(group, step, task, std::move(share), sharded, passes);
}

}  // namespace tenon::detail
