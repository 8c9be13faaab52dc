#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/array_source.hpp"
#include "tenon/data/pipeline/range.hpp"
#include "tenon/data/pipeline/range_source.hpp"

namespace tenon {

/// What becomes of the last elements when there are too few to go round.
enum class Remainder : std::uint8_t { keep, drop };

namespace detail {

template <class Stage>
Stage stage_of_pipeline(const Pipeline<Stage>& pipeline) {
  return pipeline.stage();
}

template <class Range>
concept Source = std::ranges::input_range<Range> || Shaped<Range>;

template <Source Range>
auto stage_of(Range&& range) {
  using Plain = std::remove_reference_t<Range>;
  if constexpr (requires { stage_of_pipeline(range); }) {
    return stage_of_pipeline(range);
  } else if constexpr (Shaped<std::remove_cv_t<Plain>>) {
    return detail::array_source({}, std::forward<Range>(range));
  } else if constexpr (std::ranges::random_access_range<Plain> && std::ranges::sized_range<Plain> &&
                       !Resumable<Plain>) {
    return IndexedSource<Plain>{{}, share(std::forward<Range>(range))};
  } else {
    return StreamSource<Plain>{{}, share(std::forward<Range>(range))};
  }
}

/// What stands to the right of `|`. `extend` takes the stage on the left and returns a pipeline.
template <class Extend>
struct Adaptor {
  Extend extend;
};

template <class Extend>
Adaptor(Extend) -> Adaptor<Extend>;

template <std::ranges::input_range Range, class Extend>
TENON_COLD auto operator|(Range&& range, const Adaptor<Extend>& adaptor) {
  const std::string earlier = detail::recipe_of(range);
  auto extended = adaptor.extend(stage_of(std::forward<Range>(range)));
  extended.prepend_recipe(earlier);
  return extended;
}

template <class First, class Second>
auto operator|(const Adaptor<First>& first, const Adaptor<Second>& second) {
  return Adaptor{[=](auto upstream) { return first.extend(std::move(upstream)) | second; }};
}

TENON_COLD inline std::string seed_text(Seed seed) { return text("Seed{", seed.value, '}'); }

inline void check_positive(std::size_t value, const char* what) {
  // A negative int arrives as a huge count.
  const auto as_written = static_cast<std::ptrdiff_t>(value);
  if (as_written < 1) fail(what, " must be at least 1, but it is ", as_written);
}

}  // namespace detail

/// Makes any input range, or the rows of an array, `Resumable`. Adaptors do this to whatever is on their
/// left. An lvalue is borrowed and an rvalue owned.
template <detail::Source Range>
auto dataset(Range&& range) {
  std::string recipe = detail::recipe_of(range);
  return Pipeline{detail::stage_of(std::forward<Range>(range)), std::move(recipe)};
}

}  // namespace tenon
