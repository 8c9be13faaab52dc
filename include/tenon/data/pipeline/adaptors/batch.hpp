#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/arrays.hpp"

namespace tenon {
namespace detail {

/// Collects the elements of one batch: numbers into an array of `As`, or of their own type if that is void.
template <class Element, class As>
struct Stack {
  static_assert(std::is_void_v<As>, "batch<T> can convert only numbers, or [input, target] pairs of them.");

  std::vector<Element> all;

  void add(Element& element, const std::vector<Origin>& /*origins*/, std::size_t /*rows*/) {
    all.push_back(std::move(element));
  }
  auto done() { return std::move(all); }
};

template <Numeric Element, class As>
struct Stack<Element, As> {
  NdBuffer<std::conditional_t<std::is_void_v<As>, NumberOf<Element>, As>> all;
  Extents row_shape;

  void add(const Element& element, const std::vector<Origin>& origins, std::size_t rows) {
    const Extents shape = shape_of(element);
    const std::size_t row = origins.size() - 1;
    if (row == 0) {
      all = decltype(all){shape.stacked(rows)};
      row_shape = shape;
    }
    if (shape != row_shape) {
      fail("batch: ", origins.back().text(), " has shape ", shape_text(shape), ", but ",
           origins.front().text(), " has shape ", shape_text(row_shape));
    }
    convert(element, all.data() + row * row_shape.count());
  }
  auto done() { return std::move(all); }
};

template <class Element, class As, std::size_t... I>
struct StacksOfParts {
  std::tuple<Stack<PartOf<I, Element>, std::conditional_t<I == 0, As, void>>...> stacks;

  void add(const Element& element, const std::vector<Origin>& origins, std::size_t rows) {
    (std::get<I>(stacks).add(std::get<I>(detail::parts_of(element)), origins, rows), ...);
  }
  auto done() { return detail::sample_of(std::get<I>(stacks).done()...); }
};

template <Labelled Element, class As>
struct Stack<Element, As> : StacksOfParts<Element, As, 0, 1> {};
template <Weighted Element, class As>
struct Stack<Element, As> : StacksOfParts<Element, As, 0, 1, 2> {};

template <class Upstream, class As>
struct Batches : StageAfter<Upstream> {
  using Jobs = std::vector<JobOf<Upstream>>;

  std::size_t rows;
  Remainder remainder;

  [[nodiscard]] std::size_t size_hint() const {
    return (length_hint(this->upstream) + (remainder == Remainder::keep ? rows - 1 : 0)) / rows;
  }

  [[nodiscard]] DataLayout layout() const {
    DataLayout own = stage_layout(this->upstream);
    own.batch *= rows;
    return own;
  }

  // Each sample is copied as soon as it is made, while it is in cache, and its memory serves the next.
  auto make(Jobs& jobs, Origin& origin) const {
    const auto origins = std::make_shared<std::vector<Origin>>();
    origins->reserve(jobs.size());
    Stack<YieldOf<Upstream>, As> stack;
    for (auto& job : jobs) {
      auto element = job.run(origins->emplace_back());
      stack.add(element, *origins, jobs.size());
    }
    origin = Origin{.batched = true, .parts = origins};
    return stack.done();
  }

  struct Cursor : CountingCursor<Batches, Upstream> {
    using CountingCursor<Batches, Upstream>::CountingCursor;

    auto next() {
      const Batches& batches = *this->stage;
      Jobs jobs;
      jobs.reserve(std::min<std::size_t>(batches.rows, this->pulled));  // The size may far exceed the data.
      while (jobs.size() < batches.rows) {
        auto job = this->pull();
        if (!job) break;
        jobs.push_back(std::move(*job));
      }
      const bool enough = jobs.size() >= (batches.remainder == Remainder::drop ? batches.rows : 1);
      return enough ? std::optional{Deferred<Batches, Jobs>{&batches, std::move(jobs)}} : std::nullopt;
    }
  };
};

}  // namespace detail

/// Stacks `size` elements along a new first axis: pairs into a `Sample` of two `NdBuffer`s, weighted ones
/// into a `WeightedSample`, numbers and arrays into one buffer, and anything else into a vector.
/// `batch<float>(n)` converts the inputs as it copies them.
template <class As = void>
auto batch(std::size_t size, Remainder remainder = Remainder::keep) {
  detail::check_positive(size, "batch: the size");
  return detail::Adaptor{[=]<class Stage>(Stage upstream) {
    return Pipeline{detail::Batches<Stage, As>{{std::move(upstream)}, size, remainder}};
  }};
}

}  // namespace tenon
