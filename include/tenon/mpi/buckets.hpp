#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "tenon/model/inventory.hpp"

namespace tenon::detail {

/// Sums the gradient over the ranks while backward is still making it. The buckets are equal cuts of its
/// buffer and go from last to first, so every rank starts the same sums in the same order.
template <class T, class Link>
class Buckets {
 public:
  Buckets(Link& link, std::span<const WeightEntry> entries, std::span<T> gradients, Index bucket)
      : link_{link}, entries_{entries}, gradients_{gradients}, bucket_{bucket}, done_(entries.size()) {}

  /// The next backward pass is the step's last.
  void open() {
    for (std::size_t i = 0; i < entries_.size(); ++i) done_[i] = !entries_[i].declared.trainable;
    awaited_ = entries_.size();
    unsent_ = ready_from_ = std::ssize(gradients_);
  }

  /// Backward has passed these tensors.
  void complete(const WeightEntry* first, int count) {
    if (awaited_ == 0) return;
    std::fill_n(done_.begin() + (first - entries_.data()), count, true);
    for (; awaited_ > 0 && done_[awaited_ - 1]; --awaited_) {
      if (const WeightEntry& entry = entries_[awaited_ - 1]; entry.declared.trainable)
        ready_from_ = entry.offset;
    }
    send_ready();
    link_.nudge();
  }

  void finish() {
    awaited_ = 0;
    ready_from_ = 0;
    send_ready();
    link_.finish();
  }

 private:
  void send_ready() {
    while (unsent_ > 0) {
      const Index first = std::max<Index>(0, unsent_ - bucket_);
      if (first < ready_from_) return;
      link_.start_sum(gradients_.data() + first, unsent_ - first);
      unsent_ = first;
    }
  }

  Link& link_;
  std::span<const WeightEntry> entries_;
  std::span<T> gradients_;
  Index bucket_;
  std::vector<bool> done_;
  /// All tensors from the `awaited_`-th on are done. They start at the scalar `ready_from_`.
  std::size_t awaited_ = 0;
  Index ready_from_ = 0;
  Index unsent_ = 0;
};

/// A sink that also tells the buckets how far backward has come.
template <class Sink, class Listener>
struct WatchedSink : Sink {
  Listener* buckets;

  void complete(const WeightEntry* first, int count) const { buckets->complete(first, count); }
};

}  // namespace tenon::detail
