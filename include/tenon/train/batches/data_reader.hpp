#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tenon/train/batches/any_dataset.hpp"

namespace tenon::detail {

/// Makes passes over a data set, and can pause between elements. It advances only when the next element is
/// wanted, so the data set's own position is always just past what has been used.
class DataReader {
 public:
  /// `passes` counts the passes begun, and numbers each for the data set.
  DataReader(std::unique_ptr<AnyDataset> data, std::uint64_t& passes)
      : data_{std::move(data)}, passes_{passes}, first_pass_{passes} {}

  [[nodiscard]] const AnyDataset& data() const { return *data_; }

  /// Gives the next element to `use`. At the end of a pass returns false, and the next call starts another.
  /// With a `shuffle`, which must stay the same, each pass comes in an order of its own.
  bool next(const std::optional<Random>& shuffle, UseElement use) {
    shuffle_ = shuffle;
    if (std::exchange(seeking_, false)) catch_up();
    if (holding_) check_undisturbed();
    if (!advance()) return false;
    data_->read(index(), use);
    return true;
  }

  /// Names the n-th sample of the latest element, if that cannot. `count` is its place in the epoch.
  [[nodiscard]] TENON_COLD std::string name(Index n, bool batched, Index count) const {
    if (!shuffle_) return numbered_sample(count);
    if (!data_->indexable) return text("sample ", count, " of this epoch's shuffled order");
    return batched ? text("batch ", index(), ", sample ", n) : text("sample ", index());
  }

  /// Notes the data set's position, which whatever runs before the next element may move: by evaluating it,
  /// for instance.
  TENON_COLD void hold() {
    holding_ = data_->resumable && taken_ > 0;
    if (holding_) held_ = data_->position();
  }

  [[nodiscard]] TENON_COLD Bookmark bookmark() const {
    if (seeking_) return sought_;
    if (taken_ == 0) return {first_pass_, 0};
    return {first_pass_, taken_, holding_ ? held_ : data_->position()};
  }

  /// Makes the first `next` continue from a bookmark. `passes` must be what it was there.
  TENON_COLD void seek(const Bookmark& bookmark) {
    sought_ = bookmark;
    seeking_ = true;
  }

 private:
  [[gnu::noinline]] bool advance() {
    const bool opens = !std::exchange(open_, true);
    if (opens) data_->open(passes_++, shuffle_, nullptr);
    if (data_->advance(!opens && !std::exchange(restored_, false))) return ++taken_, true;
    data_->close();
    open_ = false;
    if (std::exchange(taken_, 0) == 0) fail("the data set is empty");
    return false;
  }

  /// That of the latest element, within a plain range.
  [[nodiscard, gnu::noinline]] std::size_t index() const {
    return shuffle_ && data_->indexable ? permute(shuffle_->fork(passes_ - 1), taken_ - 1, data_->size)
                                        : taken_ - 1;
  }

  TENON_COLD void check_undisturbed() {
    holding_ = false;
    if (data_->position() != held_) reopen(held_);
  }

  TENON_COLD void reopen(const Position& position) {
    data_->open(passes_ - 1, shuffle_, &position);
    open_ = restored_ = true;
  }

  TENON_COLD void catch_up() {
    first_pass_ = sought_.first_pass;
    if (data_->resumable) {
      if (sought_.taken == 0) return;
      if (sought_.position.empty())
        fail("cannot resume: the checkpoint was made from another kind of data set");
      reopen(sought_.position);
      taken_ = sought_.taken;
      return;
    }
    // Earlier passes too, since a range may keep state from one to the next, such as a random generator.
    const std::uint64_t last_pass = std::exchange(passes_, first_pass_);
    while (passes_ < last_pass || taken_ != sought_.taken) {
      if (advance()) {
        if (data_->single_pass) data_->read(index(), [](const AnyElement& /*skipped*/) {});
      } else if (passes_ >= last_pass && sought_.taken > 0) {
        fail("cannot resume: the data set ends before element ", sought_.taken,
             ", where the checkpoint stands");
      }
    }
  }

  std::unique_ptr<AnyDataset> data_;
  std::uint64_t& passes_;
  std::uint64_t first_pass_;
  std::optional<Random> shuffle_;
  std::uint64_t taken_ = 0;
  bool open_ = false;
  /// The data set already stands on the next element.
  bool restored_ = false;
  Bookmark sought_;
  bool seeking_ = false;
  Position held_;
  bool holding_ = false;
};

}  // namespace tenon::detail
