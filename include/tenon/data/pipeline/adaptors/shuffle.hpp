#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "tenon/core/bytes.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/random.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/select.hpp"

namespace tenon {
namespace detail {

void check_shuffle_buffer(std::size_t buffer_bytes);

template <class Upstream>
struct BufferShuffle : StageAfter<Upstream> {
  Random random;
  std::size_t budget;

  [[nodiscard]] static bool reorders() { return true; }
  [[nodiscard]] DataLayout layout() const {
    DataLayout own = stage_layout(this->upstream).picked();
    own.order = Order::shuffled;
    return own;
  }

  // The buffer is too large to save, so resuming reads the pass again, without running its jobs.
  class Cursor {
    using Job = JobOf<Upstream>;

   public:
    Cursor(const BufferShuffle& stage, Start& start)
        : beginning_{start.epoch()},
          upstream_{stage.upstream, beginning_},
          random_{stage.random.fork(start.epoch())},
          budget_{stage.budget} {
      for (auto count = start.read(); count > 0; --count) Start::check(next().has_value());
    }

    Cursor(const Cursor&) = delete;
    Cursor& operator=(const Cursor&) = delete;

    // malloc keeps freed memory for the thread that asked for it, and another may fill the next buffer.
    ~Cursor() {
      buffer_.clear();
      if (most_bytes_ >= 16_MiB) os::trim_heap();
    }

    std::optional<Job> next() {
      fill();
      if (buffer_.empty()) return std::nullopt;
      std::swap(buffer_[random_.below(given_++, buffer_.size())], buffer_.back());
      bytes_ -= footprint(buffer_.back());
      std::optional<Job> drawn{std::move(buffer_.back())};
      buffer_.pop_back();
      return drawn;
    }

    void save(Position& position) const { position.push_back(given_); }

   private:
    void fill() {
      while (bytes_ < budget_) {
        auto job = upstream_.next();
        if (!job) return;
        const std::size_t bytes = footprint(*job);
        if (bytes >= budget_) {
          fail("shuffle: the buffer's budget is ", budget_, " bytes, but one element takes ", bytes,
               ". The budget counts bytes, not elements: write it as 256_MiB, for example");
        }
        buffer_.push_back(std::move(*job));
        bytes_ += bytes;
        most_bytes_ = std::max(most_bytes_, bytes_);
      }
    }

    Start beginning_;
    CursorOf<Upstream> upstream_;
    Random random_;
    std::size_t budget_;
    std::deque<Job> buffer_;
    std::size_t bytes_ = 0;
    std::size_t most_bytes_ = 0;
    std::uint64_t given_ = 0;
  };
};

}  // namespace detail

/// Gives all the elements of a source with random access in a new order each epoch. It needs no memory.
inline auto shuffle(Seed seed) {
  return detail::Adaptor{[=]<class Stage>(Stage upstream) {
    static_assert(detail::Indexed<Stage>,
                  "This source is a stream, which needs a buffer to be shuffled: shuffle(seed, 256_MiB).");
    const Random random = detail::random_for(detail::Use::shuffle, seed);
    const std::size_t size = upstream.size();
    const auto pick = [=](std::uint64_t epoch, std::size_t index) {
      return detail::permute(random.fork(epoch), index, size);
    };
    return Pipeline{detail::selection(std::move(upstream), size, pick, /*shuffles=*/true),
                    detail::text("shuffle(", detail::seed_text(seed), ')')};
  }};
}

/// Shuffles a stream by drawing at random from a buffer of `buffer_bytes`, which holds records undecoded.
inline auto shuffle(Seed seed, std::size_t buffer_bytes) {
  detail::check_shuffle_buffer(buffer_bytes);
  return detail::Adaptor{[=]<class Stage>(Stage upstream) {
    const Random random = detail::random_for(detail::Use::shuffle, seed);
    return Pipeline{detail::BufferShuffle<Stage>{{std::move(upstream)}, random, buffer_bytes},
                    detail::text("shuffle(", detail::seed_text(seed), ", ", buffer_bytes, ')')};
  }};
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/adaptors/shuffle.ipp"
#endif
