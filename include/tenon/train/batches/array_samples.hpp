#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/core/system/machine.hpp"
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

/// Not bool, of which a vector has no pointer.
template <class A, class V = std::remove_cvref_t<decltype(*std::begin(std::declval<const A&>()))>>
using CopiedValue = std::conditional_t<std::is_same_v<V, bool>, std::uint8_t, V>;

/// Gives any sample of an array at once. It borrows the values if they lie in order in memory. Others are
/// copied, since an iterator of theirs may take as long to reach a sample as to read all before it.
template <SampleArray A>
auto sample_getter(const A& array, [[maybe_unused]] Index size) {
  if constexpr (NestedArray<A>) {
    static_assert(std::random_access_iterator<decltype(std::begin(array))>, "x and y need random access.");
    return [&array](Index n) -> decltype(auto) { return std::begin(array)[n]; };
  } else if constexpr (std::is_pointer_v<decltype(detail::first_value(array))>) {
    return [first = detail::first_value(array), size](Index n) {
      return std::span{first + n * size, static_cast<std::size_t>(size)};
    };
  } else {
    const auto copy = within_memory("A copy of an array", std::size(array) * sizeof(CopiedValue<A>), [&] {
      return std::make_shared<const std::vector<CopiedValue<A>>>(std::begin(array), std::end(array));
    });
    return [copy, sample = detail::sample_getter(*copy, size)](Index n) { return sample(n); };
  }
}

void check_target_array(const StepSpec& spec, const ArrayReader& targets, Index samples);

/// Both arrays must outlive it.
template <SampleArray X, SampleArray Y>
auto array_samples(const StepSpec& spec, const X& x, const Y& y) {
  auto samples = static_cast<Index>(std::size(x));
  if constexpr (!NestedArray<X>) samples = count_samples(detail::reader_of(x), spec.input, "x");
  if constexpr (!NestedArray<Y>) {
    check_target_array(spec, detail::reader_of(y), samples);
  } else if (std::cmp_not_equal(std::size(y), samples)) {
    fail("x has ", samples, " samples, but y has ", std::size(y));
  }
  const auto input = detail::sample_getter(x, spec.input.size);
  const auto target = detail::sample_getter(y, spec.target.size);
  using Sample = std::pair<decltype(input(0)), decltype(target(0))>;
  // With 64 bits, iota's difference type would have 128.
  if (samples > INT32_MAX) fail("x has ", samples, " samples, which is more than 2^31");
  return std::views::iota(0, static_cast<int>(samples)) |
         std::views::transform([input, target](Index n) { return Sample{input(n), target(n)}; });
}

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/train/batches/array_samples.ipp"
#endif
