#pragma once

#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>

#include "tenon/train/step/spec.hpp"

// Whole arrays of inputs and of targets as a data set, for `fit(x, y)`.

namespace tenon::detail {

/// One array for each sample, such as a vector of vectors.
template <class A>
concept NestedArray = requires(const A& array) {
  requires HostArray<std::remove_cvref_t<decltype(*std::begin(array))>> && !HostArray<A>;
};

template <class A>
concept SampleArray = (HostArray<A> && !Arithmetic<A>) || NestedArray<A>;

/// It holds no iterator, because nvcc wants the elements of a view to be of a literal type.
template <class A>
struct Slice {
  const A* array;
  Index first;
  Index count;

  [[nodiscard]] auto begin() const { return detail::first_value(*array) + first; }
  [[nodiscard]] auto end() const { return begin() + count; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(count); }
};

template <SampleArray A>
decltype(auto) sample_at(const A& array, Index n, [[maybe_unused]] Index size) {
  if constexpr (NestedArray<A>) {
    return *(std::begin(array) + n);
  } else {
    return Slice<A>{&array, n * size, size};
  }
}

void check_target_array(const StepSpec& spec, const ArrayReader& targets, Index samples);

/// It borrows both arrays.
template <SampleArray X, SampleArray Y>
auto array_samples(const StepSpec& spec, const X& x, const Y& y) {
  auto samples = static_cast<Index>(std::size(x));
  if constexpr (!NestedArray<X>) samples = count_samples(detail::reader_of(x), spec.input, "x");
  if constexpr (!NestedArray<Y>) {
    check_target_array(spec, detail::reader_of(y), samples);
  } else if (std::cmp_not_equal(std::size(y), samples)) {
    fail("x has ", samples, " samples, but y has ", std::size(y));
  }
  using Sample = std::pair<decltype(detail::sample_at(x, 0, 0)), decltype(detail::sample_at(y, 0, 0))>;
  // With 64 bits, iota's difference type would have 128.
  if (samples > INT32_MAX) fail("x has ", samples, " samples, which is more than 2^31");
  return std::views::iota(0, static_cast<int>(samples)) | std::views::transform([&spec, &x, &y](Index n) {
           return Sample{detail::sample_at(x, n, spec.input.size), detail::sample_at(y, n, spec.target.size)};
         });
}

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/train/batches/array_samples.ipp"
#endif
