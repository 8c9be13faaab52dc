#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace tenon {

/// Where an element came from. Copying one allocates nothing, and the text is made only for an error.
struct Origin {
  std::shared_ptr<const std::string> source{};  ///< A file or a data set's name, if there is one.
  const char* unit = nullptr;                   ///< What `index` counts, such as "record". A literal.
  std::uint64_t index = 0;
  bool batched = false;                                ///< Whether the element's first axis counts samples.
  std::shared_ptr<const std::vector<Origin>> parts{};  ///< In a batch, each sample's own origin.

  /// Names the n-th sample of the element, such as "shard_3.npz, sample 17".
  [[nodiscard]] std::string text(std::size_t n = 0) const;

  [[nodiscard]] bool known() const { return source || unit != nullptr || parts; }
};

namespace detail {

/// A source for an `Origin`, or none if the name is empty.
std::shared_ptr<const std::string> source_name(std::string name);

template <std::size_t I, class First, class... Rest>
auto& nth([[maybe_unused]] First& first, [[maybe_unused]] Rest&... rest) {
  if constexpr (I == 0) {
    return first;
  } else {
    return detail::nth<I - 1>(rest...);
  }
}

}  // namespace detail

// A base class would come first in the braces, and a free `get` would lose to xtensor's.
#define TENON_SAMPLE_MEMBERS(...)                                                    \
  [[nodiscard]] std::string origin(std::size_t n = 0) const { return from.text(n); } \
  template <std::size_t I>                                                           \
  [[nodiscard]] auto& get()& {                                                       \
    return detail::nth<I>(__VA_ARGS__);                                              \
  }                                                                                  \
  template <std::size_t I>                                                           \
  [[nodiscard]] const auto& get() const& {                                           \
    return detail::nth<I>(__VA_ARGS__);                                              \
  }                                                                                  \
  template <std::size_t I>                                                           \
  [[nodiscard]] auto&& get()&& {                                                     \
    return std::move(get<I>());                                                      \
  }

/// An input and its target, or a batch of them. It unpacks as `[input, target]`.
template <class In, class Target>
struct Sample {
  In input;
  Target target;
  Origin from{};

  TENON_SAMPLE_MEMBERS(input, target)
};

template <class In, class Target>
Sample(In, Target) -> Sample<In, Target>;
template <class In, class Target>
Sample(In, Target, Origin) -> Sample<In, Target>;

/// The same with a weight, for a Trainer that has SampleWeights. It unpacks as `[input, target, weight]`.
template <class In, class Target, class Weight>
struct WeightedSample {
  In input;
  Target target;
  Weight weight;
  Origin from{};

  TENON_SAMPLE_MEMBERS(input, target, weight)
};

template <class In, class Target, class Weight>
WeightedSample(In, Target, Weight) -> WeightedSample<In, Target, Weight>;
template <class In, class Target, class Weight>
WeightedSample(In, Target, Weight, Origin) -> WeightedSample<In, Target, Weight>;

#undef TENON_SAMPLE_MEMBERS

namespace detail {

/// A Sample of two parts, or a WeightedSample of three.
template <class... Parts>
auto sample_of(Parts&&... parts) {
  if constexpr (sizeof...(Parts) == 2) {
    return Sample{std::forward<Parts>(parts)...};
  } else {
    return WeightedSample{std::forward<Parts>(parts)...};
  }
}

}  // namespace detail
}  // namespace tenon

template <class In, class Target>
struct std::tuple_size<tenon::Sample<In, Target>> : std::integral_constant<std::size_t, 2> {};

template <std::size_t I, class In, class Target>
struct std::tuple_element<I, tenon::Sample<In, Target>> : std::tuple_element<I, std::pair<In, Target>> {};

template <class... Parts>
struct std::tuple_size<tenon::WeightedSample<Parts...>> : std::integral_constant<std::size_t, 3> {};

template <std::size_t I, class... Parts>
struct std::tuple_element<I, tenon::WeightedSample<Parts...>> : std::tuple_element<I, std::tuple<Parts...>> {
};

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/sample.ipp"
#endif
