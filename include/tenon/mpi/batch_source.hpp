#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "tenon/core/random.hpp"
#include "tenon/mpi/deal.hpp"
#include "tenon/mpi/world.hpp"
#include "tenon/train/cursor.hpp"
#include "tenon/train/sample_weights.hpp"

namespace tenon {

/// A data set that is already this rank's own share. It borrows an lvalue, and owns an rvalue.
template <class Data>
struct Sharded {
  Data data;
};

template <class Data>
Sharded(Data&&) -> Sharded<Data>;

namespace detail {

template <class Data>
inline constexpr bool is_sharded = false;
template <class Data>
inline constexpr bool is_sharded<Sharded<Data>> = true;

/// What passes between a supply and the votes on steps, which a Feed sets off.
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

template <class Input>
std::uint64_t fingerprint_of(const Input& input) {
  if constexpr (std::is_arithmetic_v<Input>) {
    return std::bit_cast<std::uint64_t>(static_cast<double>(input));
  } else {
    Random hash;
    for (const auto value : input) hash = hash.fork(detail::fingerprint_of(value));
    return hash.bits(0);
  }
}

/// Feeds a rank's share of a data set. Each `next` is one step on every rank, with or without samples.
template <class Share, class MakeFeed, bool IsSharded>
class SharedSupply final : public Supply {
 public:
  SharedSupply(Share share, std::uint64_t& passes, MakeFeed make_feed, Tally& tally)
      : share_{std::move(share)}, cursor_{share_, passes}, make_feed_{make_feed}, tally_{tally = {}} {
    layout = share_.layout();
    const auto samples = static_cast<Index>(std::exchange(layout.samples, 0));
    for (const Ballot& ballot : world_.vote(
             Ballot{.occasion = Occasion::data, .samples = samples, .elements = share_.size_hint()})) {
      size_ = (IsSharded ? size_ : 0) + ballot.elements;
      layout.samples = (IsSharded ? layout.samples : 0) + static_cast<std::uint64_t>(ballot.samples);
    }
    recipe = world_.copy_of(share_.recipe());  // Rank 0's is the one in a checkpoint.
  }
  SharedSupply(const SharedSupply&) = delete;
  SharedSupply& operator=(const SharedSupply&) = delete;
  ~SharedSupply() override = default;

  void start(Index samples) override {
    feed_.emplace(make_feed_(samples));
    samples_ = samples;
  }

  bool next() override {
    const Tally before = tally_;
    tally_.continues = !ended_;
    while (!ended_ && tally_.votes == before.votes) feed_one();
    if (tally_.votes == before.votes) feed_->stand_by();
    samples_ += tally_.all_samples - before.all_samples;
    advanced = tally_.all_elements - before.all_elements;
    if (!tally_.any_continues) ended_ = false, begun_ = false;
    if (IsSharded && tally_.training) gather_places();
    return tally_.any_continues;
  }

  [[nodiscard]] Index samples() const override { return samples_; }
  [[nodiscard]] std::size_t size_hint() const override { return size_; }

  /// Rank 0 is never short of an element that another has, so its place in dealt data stands for all.
  [[nodiscard]] TENON_COLD Bookmark bookmark() const override {
    const Bookmark own = cursor_.bookmark();
    return IsSharded && begun_ ? Bookmark{own.first_pass, 1, places_} : own;
  }

  TENON_COLD void seek(const Bookmark& bookmark) override {
    begun_ = bookmark.taken > 0;
    if (begun_ && IsSharded != (!bookmark.position.empty() && bookmark.position[0] == list_of_places)) {
      fail("cannot resume in mid-pass: the checkpoint's data was ", IsSharded ? "not " : "",
           "Sharded, and this run's is", IsSharded ? "" : " not");
    }
    cursor_.seek(IsSharded && begun_ ? own_place(bookmark) : bookmark);
  }

 private:
  /// Starts a position that has, for each rank: its elements taken, the length of its position, and that.
  static constexpr std::uint64_t list_of_places = UINT64_MAX;

  void feed_one() {
    const auto asked = waited ? Clock::now() : Clock::time_point{};
    ended_ = !cursor_.next(shuffle, [&](const auto& element) {
      if (waited) *waited += Clock::now() - asked;
      if (!std::exchange(begun_, true)) {
        compare(element);
        if (!IsSharded && world_.rank > 0) return;
      }
      ++tally_.elements;
      feed_->add(element, cursor_);
    });
    tally_.continues = !ended_;
    if (ended_) feed_->flush();
  }

  template <class Element>
  TENON_COLD void compare(const Element& first) {
    Ballot own{.occasion = Occasion::data, .elements = share_.size_hint()};
    if constexpr (WeightedElement<Element>) {
      const auto& [input, target, weight] = first;
      own.fingerprint = detail::fingerprint_of(input);
    } else {
      const auto& [input, target] = first;
      own.fingerprint = detail::fingerprint_of(input);
    }
    const bool same = std::ranges::all_of(world_.vote(own), [&](const Ballot& other) {
      return other.fingerprint == own.fingerprint && other.elements == own.elements;
    });
    if (!IsSharded && !same) {
      fail(
          "the ranks' data sets differ in their size or their first element. Give all the same data and "
          "seeds, for the Trainer to deal out, or write Sharded{data} if each has its own share");
    }
    if (IsSharded && same && world_.ranks > 1) {
      fail(
          "the data is Sharded, but has the same size and first element on every rank. Give each rank its "
          "own share, or leave out Sharded");
    }
  }

  /// After every step, since rank 0 alone decides when to save.
  void gather_places() {
    const Bookmark own = cursor_.bookmark();
    Position place{own.taken, own.position.size()};
    place.insert(place.end(), own.position.begin(), own.position.end());
    if (world_.rank == 0) place.insert(place.begin(), list_of_places);
    world_.vote(Ballot{Occasion::message});
    places_ = world_.concatenate(place);
  }

  TENON_COLD Bookmark own_place(const Bookmark& all) {
    places_ = all.position;
    Bookmark own{all.first_pass};
    int ranks = 0;
    for (auto at = places_.begin() + 1; at != places_.end(); ++ranks) {
      Start::check(places_.end() - at >= 2 && std::cmp_less_equal(at[1], places_.end() - at - 2));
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
  Share share_;
  Cursor<Share> cursor_;
  MakeFeed make_feed_;
  std::optional<decltype(make_feed_(0))> feed_;
  Tally& tally_;
  std::size_t size_ = 0;
  Index samples_ = 0;
  Position places_;
  /// The ranks are within a pass, and this one has come to the end of its share.
  bool begun_ = false;
  bool ended_ = false;
};

template <class Data, class MakeFeed>
auto shared_supply(Data& data, std::uint64_t& passes, MakeFeed make_feed, Tally& tally) {
  constexpr bool sharded = is_sharded<std::remove_const_t<Data>>;
  auto share = [&] {
    if constexpr (sharded) {
      return tenon::dataset(data.data);
    } else {
      return Pipeline{detail::deal(detail::stage_of(data), World::get().rank, World::get().ranks),
                      detail::recipe_of(data)};
    }
  }();
  return SharedSupply<decltype(share), MakeFeed, sharded>{std::move(share), passes, make_feed, tally};
}

}  // namespace detail
}  // namespace tenon
