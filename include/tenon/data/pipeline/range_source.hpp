#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>

#include "tenon/core/dataset.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/pipeline/stage.hpp"

namespace tenon::detail {

/// Takes the element at `iterator` for a pipeline's own, leaving the range as it was if that is possible.
template <class Iterator>
auto own_element(const Iterator& iterator, std::uint64_t index) {
  using Value = std::iter_value_t<Iterator>;
  Ready<Value> ready{[&]() -> Value {
                       if constexpr (std::constructible_from<Value, decltype(*iterator)>) {
                         return Value(*iterator);
                       } else {
                         return std::ranges::iter_move(iterator);
                       }
                     }(),
                     {.unit = "sample", .index = index}};
  trace(ready.value, ready.from);
  return ready;
}

/// A range with random access, such as a vector.
template <class Range>
struct IndexedSource : SourceStage {
  // A view may call its user's function, or fill a cache, whenever it is touched.
  static constexpr Work work = std::ranges::contiguous_range<Range> ? Work::light : Work::serial;

  std::shared_ptr<Range> range;

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(std::ranges::size(*range)); }
  [[nodiscard]] auto job(std::uint64_t /*epoch*/, std::size_t index) const {
    return Deferred<IndexedSource, std::size_t>{this, index};
  }

  auto make(std::size_t index, Origin& origin) const {
    const auto offset = static_cast<std::ranges::range_difference_t<Range>>(index);
    return own_element(std::ranges::begin(*range) + offset, index).run(origin);
  }
};

/// Any other range. It resumes by itself if it can, and is replayed if it cannot.
template <class Range>
struct StreamSource : SourceStage {
  std::shared_ptr<Range> range;

  [[nodiscard]] std::size_t size_hint() const { return size_hint_of(*range); }
  [[nodiscard]] DataLayout layout() const {
    return Indexable<Range> ? layout_of(*range).picked() : layout_of(*range);
  }

  // A reader holds its own position, so passes that overlap, as the sides of a split do, need one each.
  [[nodiscard]] std::shared_ptr<Range> range_for_pass() const {
    if constexpr (Resumable<Range> && std::copy_constructible<Range> && !std::ranges::forward_range<Range>) {
      return boxed<Range>(*range);
    } else {
      return range;
    }
  }

  class Cursor {
   public:
    Cursor(const StreamSource& stage, Start& start) : range_{stage.range_for_pass()} {
      detail::prepare_pass(*range_, start.epoch(), start.shuffle);
      const std::uint64_t given = start.read();
      if constexpr (Resumable<Range>) {
        Position own;
        for (auto count = start.read(); count > 0; --count) own.push_back(start.read());
        if (start.resumed()) range_->restore(own);
        given_ = given;
      } else {
        while (given_ < given) Start::check(step());
      }
    }

    std::optional<Ready<std::ranges::range_value_t<Range>>> next() {
      if (!step()) return std::nullopt;
      return own_element(*iterator_, given_ - 1);
    }

    void save(Position& position) const {
      position.push_back(given_);
      if constexpr (Resumable<Range>) {
        const Position own = range_->position();
        position.push_back(own.size());
        position.insert(position.end(), own.begin(), own.end());
      }
    }

   private:
    // Moving on may read a record, so it waits until that record is wanted.
    bool step() {
      if (ended_) return false;
      if (iterator_) {
        ++*iterator_;
      } else {
        iterator_.emplace(std::ranges::begin(*range_));
      }
      ended_ = *iterator_ == std::ranges::end(*range_);
      given_ += ended_ ? 0 : 1;
      return !ended_;
    }

    std::shared_ptr<Range> range_;
    std::optional<std::ranges::iterator_t<Range>> iterator_;
    std::uint64_t given_ = 0;
    bool ended_ = false;
  };
};

}  // namespace tenon::detail
