#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/core/random.hpp"

// What a trainer asks of its data. A data set is any range whose elements unpack as `[input, target]`.
// Each half is a number, or a range of numbers in row-major order with an optional `shape()`. An element
// is one sample, or a batch if its input has a leading axis more. The concepts below are optional extras.

namespace tenon {

/// An element that can say where its n-th sample came from, such as "shard_3.npz, sample 17".
template <class Element>
concept Traceable = requires(const Element& element, std::size_t n) {
  { element.origin(n) } -> std::convertible_to<std::string>;
};

/// How far a pass over a data set has come. Only the pipeline that reported it knows what the numbers mean.
using Position = std::vector<std::uint64_t>;

/// A data set whose order depends only on its seed and the epoch, and which can continue in mid-epoch.
/// `start_epoch` and `restore` decide where the next `begin()` starts. `position` is just past the element
/// that the iterator last gave.
template <class Data>
concept Resumable = requires(Data& data, std::uint64_t epoch, const Position& position) {
  data.start_epoch(epoch);
  { data.position() } -> std::same_as<Position>;
  data.restore(position);
};

/// A data set that knows how many elements a pass will give, or 0 if it cannot tell. Unlike `size()`, it
/// may be wrong: it only feeds the progress bar.
template <class Data>
concept SizeHinted = requires(const Data& data) {
  { data.size_hint() } -> std::convertible_to<std::size_t>;
};

namespace detail {

/// An element that unpacks as `[input, target, weight]`: a tuple of three, or a struct with a `weight`.
template <class Element>
concept WeightedElement = requires { requires std::tuple_size<Element>::value == 3; } ||
                          requires(const Element& element) { element.weight; };

/// The recipe of a pipeline, which may lie under standard views. Other ranges have none.
template <class Data>
std::string recipe_of([[maybe_unused]] const Data& data) {
  if constexpr (requires { data.recipe(); }) {
    return data.recipe();
  } else if constexpr (requires { data.base(); }) {
    return detail::recipe_of(data.base());
  } else {
    return {};
  }
}

template <class Data>
std::size_t size_hint_of(Data& data) {
  if constexpr (SizeHinted<Data>) {
    return data.size_hint();
  } else if constexpr (requires { std::size(data); }) {
    return std::size(data);
  } else {
    return 0;
  }
}

enum class Order : std::uint8_t {
  fixed,          ///< It can only be read as it comes.
  relied_on,      ///< A step picks elements by their place, or carries state from one to the next.
  random_access,  ///< It comes in order, but could be shuffled at its source with no change to its members.
  shuffled,       ///< It has a shuffle of its own.
};

/// What `fit` must know of a pass, to shuffle it and to resume within it.
struct DataLayout {
  Order order = Order::fixed;
  /// The size before any batching, or 0 if it is not known.
  std::uint64_t samples = 0;
  /// The samples that `batch` puts in each element.
  std::uint64_t batch = 1;
  /// The same for the elements that a position counts. It serves any batch size while this is 1.
  std::uint64_t counted_batch = 1;
  /// A second pass is cheap to open at any time, and changes nothing in the first.
  bool rereadable = false;

  /// After a step that picks elements by their place, which a shuffle beneath it would change.
  [[nodiscard]] DataLayout picked() const {
    return {order == Order::random_access ? Order::relied_on : order, samples, batch, batch};
  }
};

/// A plain range that a trainer can shuffle by itself.
template <class Data>
concept Indexable = !Resumable<Data> && requires(Data& data) {
  { std::begin(data) } -> std::random_access_iterator;
  { std::end(data) } -> std::sized_sentinel_for<decltype(std::begin(data))>;
};

/// A standard view that treats each element alone, wherever it stands.
template <class View>
inline constexpr bool ignores_places = false;

template <class Data>
DataLayout layout_of(Data&& data) {
  if constexpr (requires {
                  { data.layout() } -> std::same_as<DataLayout>;
                }) {
    return data.layout();
  } else if constexpr (Indexable<std::remove_reference_t<Data>>) {
    // A range that cannot be read as const may change as it is read.
    return {.order = Order::random_access,
            .samples = size_hint_of(data),
            .rereadable = requires {std::begin(std::as_const(data));
  }
};
}  // namespace detail
else if constexpr (requires { std::begin(std::declval<decltype(data.base())&>()); }) {
  // Only a pipeline can be shuffled from beneath a view.
  using Base = std::remove_reference_t<decltype(data.base())>;
  DataLayout beneath = detail::layout_of(data.base());
  beneath.counted_batch = beneath.batch;
  return ignores_places<std::remove_cvref_t<Data>> && !Indexable<Base> ? beneath : beneath.picked();
}
else {
  return {Order::fixed, size_hint_of(data)};
}
}  // namespace tenon

/// Gives the next pass its epoch, and the shuffle that a trainer wants, through any standard views.
template <class Data>
void prepare_pass(Data&& data, std::uint64_t epoch, [[maybe_unused]] const std::optional<Random>& shuffle) {
  if constexpr (requires { data.prepare_pass(epoch, shuffle); }) {
    data.prepare_pass(epoch, shuffle);
  } else if constexpr (Resumable<std::remove_reference_t<Data>>) {
    data.start_epoch(epoch);
  } else if constexpr (requires { data.base(); }) {
    detail::prepare_pass(data.base(), epoch, shuffle);
  }
}

}  // namespace detail
}  // namespace tenon
