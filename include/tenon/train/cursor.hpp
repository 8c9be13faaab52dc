#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/dataset.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail {

/// Where a Cursor stands.
struct Bookmark {
  /// The number of the first pass that it made, and the elements taken from the open one, or 0 if none is.
  std::uint64_t first_pass = 0;
  std::uint64_t taken = 0;
  /// Empty unless the data set is Resumable.
  Position position{};
};

/// A pass over a data set that can pause between elements. It advances only when the next element is wanted,
/// so the data set's own position is always just past what has been used.
template <class Data>
class Cursor {
  using Iterator = decltype(std::begin(std::declval<Data&>()));

 public:
  /// `passes` counts the passes begun, and numbers each for the data set.
  Cursor(Data& data, std::uint64_t& passes) : data_{data}, passes_{passes}, first_pass_{passes} {}

  /// Gives the next element to `use`. At the end of a pass returns false, and the next call starts another.
  /// With a `shuffle`, which must stay the same, each pass comes in an order of its own.
  bool next(const std::optional<Random>& shuffle, auto&& use) {
    shuffle_ = shuffle;
    if (sought_) catch_up();
    if (holding_) check_undisturbed();
    if (!advance()) return false;
    if constexpr (Indexable<Data>) {
      use((*at_)[static_cast<std::iter_difference_t<Iterator>>(index() - (taken_ - 1))]);
    } else {
      use(**at_);
    }
    return true;
  }

  /// Names the n-th sample of the latest element, if that cannot. `count` is its place in the epoch.
  [[nodiscard]] TENON_COLD std::string name(Index n, bool batched, Index count) const {
    if constexpr (requires { at_->origin().known(); }) {
      if (at_->origin().known()) return at_->origin().text(static_cast<std::size_t>(n));
    }
    if (!shuffle_) return text("sample ", count);
    if (!Indexable<Data>) return text("sample ", count, " of this epoch's shuffled order");
    return batched ? text("batch ", index(), ", sample ", n) : text("sample ", index());
  }

  /// Notes the data set's position, which whatever runs before the next element may move: by evaluating it,
  /// for instance.
  void hold() {
    if constexpr (Resumable<Data>) {
      holding_ = taken_ > 0;
      if (holding_) held_ = data_.position();
    }
  }

  [[nodiscard]] Bookmark bookmark() const {
    if (sought_) return *sought_;
    if constexpr (Resumable<Data>) {
      if (taken_ > 0) return {first_pass_, taken_, holding_ ? held_ : data_.position()};
    }
    return {first_pass_, taken_};
  }

  /// Makes the first `next` continue from a bookmark. `passes` must be what it was there.
  void seek(const Bookmark& bookmark) { sought_ = bookmark; }

 private:
  bool advance() {
    if (!at_) {
      detail::prepare_pass(data_, passes_++, shuffle_);
      open();
    } else if (!std::exchange(restored_, false)) {
      ++*at_;
    }
    if (*at_ != std::end(data_)) return ++taken_, true;
    at_.reset();
    if (std::exchange(taken_, 0) == 0) fail("the data set is empty");
    return false;
  }

  void open() {
    at_ = std::make_unique<Iterator>(std::begin(data_));
    if constexpr (Indexable<Data>) size_ = static_cast<std::size_t>(std::end(data_) - *at_);
  }

  /// That of the latest element, within a plain range.
  [[nodiscard]] std::size_t index() const {
    return shuffle_ ? permute(shuffle_->fork(passes_ - 1), taken_ - 1, size_) : taken_ - 1;
  }

  void check_undisturbed() {
    holding_ = false;
    if constexpr (Resumable<Data>) {
      if (data_.position() != held_) reopen(held_);
    }
  }

  TENON_COLD void reopen(const Position& position) {
    at_.reset();
    detail::prepare_pass(data_, passes_ - 1, shuffle_);
    data_.restore(position);
    open();
    restored_ = true;
  }

  TENON_COLD void catch_up() {
    const Bookmark goal = *std::exchange(sought_, std::nullopt);
    first_pass_ = goal.first_pass;
    if constexpr (Resumable<Data>) {
      if (goal.taken == 0) return;
      if (goal.position.empty()) fail("cannot resume: the checkpoint was made from another kind of data set");
      reopen(goal.position);
      taken_ = goal.taken;
    } else {
      // Earlier passes too, since a range may keep state from one to the next, such as a random generator.
      const std::uint64_t last_pass = std::exchange(passes_, first_pass_);
      while (passes_ < last_pass || taken_ != goal.taken) {
        if (advance()) {
          if constexpr (!std::forward_iterator<Iterator>) static_cast<void>(**at_);
        } else if (passes_ >= last_pass && goal.taken > 0) {
          fail("cannot resume: the data set ends before element ", goal.taken,
               ", where the checkpoint stands");
        }
      }
    }
  }

  Data& data_;
  std::uint64_t& passes_;
  std::uint64_t first_pass_;
  std::optional<Random> shuffle_;
  std::uint64_t taken_ = 0;
  std::size_t size_ = 0;
  std::unique_ptr<Iterator> at_;
  /// The iterator already stands on the next element.
  bool restored_ = false;
  std::optional<Bookmark> sought_;
  Position held_;
  bool holding_ = false;
};

/// A data set on its way into a trainer, without its types.
class Supply {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Supply() = default;

  /// Starts counting samples from `samples`.
  virtual void start(Index samples) = 0;
  /// Feeds one element, which may complete a step. At the end of a pass, makes a step of any samples that are
  /// left and returns false.
  virtual bool next() = 0;
  [[nodiscard]] virtual Index samples() const = 0;
  [[nodiscard]] virtual std::size_t size_hint() const = 0;
  [[nodiscard]] virtual Bookmark bookmark() const = 0;
  virtual void seek(const Bookmark& bookmark) = 0;
  /// Comes before callbacks run in mid-pass: see Cursor.
  virtual void hold() {}

  /// That of its pipeline.
  std::string recipe;
  DataLayout layout;
  /// Set by `fit`, where the layout's order has random access.
  std::optional<Random> shuffle;
  /// While it is set, the time that elements take to arrive is added to it.
  std::optional<Clock::duration> waited;
  /// The elements that the latest `next` took.
  std::uint64_t advanced = 0;
};

/// `make_feed(samples)` gives a Feed.
template <class Data, class MakeFeed>
class SupplyOf final : public Supply {
 public:
  SupplyOf(Data& data, std::uint64_t& passes, MakeFeed make_feed)
      : data_{data}, cursor_{data, passes}, make_feed_{make_feed} {
    recipe = detail::recipe_of(data);
    layout = detail::layout_of(data);
  }

  void start(Index samples) override { feed_.emplace(make_feed_(samples)); }

  bool next() override {
    const auto asked = waited ? Clock::now() : Clock::time_point{};
    const bool more = cursor_.next(shuffle, [&](const auto& element) {
      if (waited) *waited += Clock::now() - asked;
      feed_->add(element, cursor_);
    });
    advanced = more ? 1 : 0;
    if (!more) feed_->flush();
    return more;
  }

  [[nodiscard]] Index samples() const override { return feed_->seen(); }
  [[nodiscard]] std::size_t size_hint() const override { return size_hint_of(data_); }
  [[nodiscard]] TENON_COLD Bookmark bookmark() const override { return cursor_.bookmark(); }
  TENON_COLD void seek(const Bookmark& bookmark) override { cursor_.seek(bookmark); }
  void hold() override { cursor_.hold(); }

 private:
  Data& data_;
  Cursor<Data> cursor_;
  MakeFeed make_feed_;
  std::optional<decltype(make_feed_(0))> feed_;
};

}  // namespace tenon::detail
