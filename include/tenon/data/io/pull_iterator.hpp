#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>

#include "tenon/data/boxed.hpp"

namespace tenon::detail {

/// An input iterator over a `Reader` whose `next()` gives an optional element, or a pointer to one that it
/// reuses. Each is read only when it is looked at, so a loop that stops early never meets a fault beyond.
template <class Reader>
class PullIterator {
  using Element = decltype(std::declval<Reader&>().next());

 public:
  using value_type = std::iter_value_t<Element>;
  using difference_type = std::ptrdiff_t;

  explicit PullIterator(Reader reader) : state_{boxed<State>(std::move(reader))} {}

  value_type& operator*() const { return *current(); }
  value_type* operator->() const { return std::addressof(**this); }
  PullIterator& operator++() {
    current() = {};
    state_->pulled = false;
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !current(); }

 private:
  struct State {
    explicit State(Reader source) : reader{std::move(source)} {}

    Reader reader;
    Element element{};
    bool pulled = false;
  };

  Element& current() const {
    if (!state_->pulled) {
      state_->element = state_->reader.next();
      state_->pulled = true;
    }
    return state_->element;
  }

  std::shared_ptr<State> state_;
};

}  // namespace tenon::detail
