#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "tenon/core/error.hpp"
#include "tenon/core/math.hpp"
#include "tenon/core/step_state.hpp"
#include "tenon/model/host_array.hpp"

// Users' values are checked as they are copied in, so bad data is refused before any kernel sees it. Each
// function advances `source`, and calls `where(n)` to name its n-th sample in an error.

namespace tenon::detail {

/// Converts `count` values, and tells whether all are finite.
template <class T, class Iterator>
bool convert_values(Iterator& source, Index count, T* out) {
  // No early exit, so that the loop is vectorised.
  int faults = 0;
  Iterator next = source;
  for (Index i = 0; i < count; ++i, ++next) {
    const auto value = static_cast<T>(*next);
    out[i] = value;
    if constexpr (std::is_floating_point_v<std::remove_cvref_t<decltype(*next)>>) {
      faults |= int{!math::is_finite(value)};
    }
  }
  source = next;
  return faults == 0;
}

/// Whether `holds(first, end)` for every share of `count` values, on the engine's threads if it has any.
template <class Engine>
bool in_all_shares([[maybe_unused]] const Engine& engine, Index count, const auto& holds) {
  if constexpr (requires { requires Engine::shares_out; }) {
    std::atomic<bool> all = true;
    engine.share_out(count, [&](Index first, Index end) {
      if (!holds(first, end)) all = false;
    });
    return all;
  } else {
    return holds(0, count);
  }
}

template <class T, class Iterator>
bool convert_values([[maybe_unused]] const auto& engine, Iterator& source, Index count, T* out) {
  if constexpr (std::contiguous_iterator<Iterator>) {
    const Iterator start = std::exchange(source, source + count);
    return in_all_shares(engine, count, [&](Index first, Index end) {
      Iterator from = start + first;
      return convert_values(from, end - first, out + first);
    });
  } else {
    return convert_values(source, count, out);
  }
}

template <class T>
bool all_finite(const auto& engine, std::span<const T> values) {
  return in_all_shares(engine, std::ssize(values), [values](Index first, Index end) {
    int faults = 0;
    for (Index i = first; i < end; ++i) faults |= int{!math::is_finite(values[i])};
    return faults == 0;
  });
}

template <class S, class T>
void stage_values(const auto& engine, auto& source, Index samples, T* out, const char* role,
                  const auto& where) {
  const Index size = samples * S::size;
  if (detail::convert_values(engine, source, size, out)) return;
  const Index bad = std::find_if(out, out + size, [](T value) { return !std::isfinite(value); }) - out;
  fail(where(bad / S::size), ": the ", role, " is ", std::isnan(out[bad]) ? "NaN" : "infinite", " at index ",
       index_text<S>(bad % S::size));
}

/// Token numbers for an Embedding travel as inputs, and must be whole and below `limit`.
template <class S, class T>
void check_tokens(const T* inputs, Index samples, Index limit, const auto& where) {
  for (Index i = 0; i < samples * S::size; ++i) {
    if (inputs[i] >= 0 && inputs[i] < static_cast<T>(limit) && inputs[i] == std::floor(inputs[i])) continue;
    fail(where(i / S::size), ": the input at index ", index_text<S>(i % S::size), " is ", inputs[i],
         ", but the Embedding takes whole numbers from 0 to ", limit - 1);
  }
}

template <Arithmetic Label>
bool is_label(Label value, std::optional<std::int64_t> label) {
  return label && static_cast<double>(value) == static_cast<double>(*label);
}

/// An ignored label becomes -1. Returns how many are not ignored.
template <class S, class Iterator>
Index stage_labels(Iterator& source, Index samples, std::int32_t* out, int classes,
                   std::optional<std::int64_t> ignored, const auto& where) {
  Index counted = 0;
  for (Index i = 0; i < samples * S::size; ++i, ++source) {
    // A double holds every valid label exactly, and keeps every invalid one invalid.
    const auto label = static_cast<double>(*source);
    if (is_label(label, ignored)) {
      out[i] = -1;
    } else if (label >= 0 && label < classes && label == static_cast<std::int32_t>(label)) {
      out[i] = static_cast<std::int32_t>(label);
      ++counted;
    } else {
      fail(where(i / S::size), S::rank > 0 ? ", pixel " + index_text<S>(i % S::size) : "", ": label ",
           +*source, " is not one of the ", classes, " classes, 0 to ", classes - 1);
    }
  }
  return counted;
}

}  // namespace tenon::detail
