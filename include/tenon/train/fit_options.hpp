#pragma once

#include <cstdint>
#include <iostream>
#include <optional>
#include <ostream>

namespace tenon {

struct FitOptions {
  int epochs = 1;
  /// If set, an epoch is this many steps. The data goes on where it was, and starts again when it ends.
  std::int64_t steps_per_epoch = 0;
  /// Where the device line, the progress and notes go. Null for silence.
  std::ostream* log = &std::cout;
  /// Resumes even if the data is not as the checkpoint had it. The run then goes on with a new pass.
  bool allow_changed_data = false;
  /// By default, data that has random access and no shuffle of its own is shuffled for each epoch, and a
  /// resumed run does as its checkpoint did. `false` keeps the order given. `true` refuses data that cannot
  /// be shuffled.
  std::optional<bool> shuffle{};
};

/// A data set to evaluate after each epoch: `Validation{data}` or `Validation{x, y}`. It borrows an lvalue,
/// and owns an rvalue.
template <class Data, class Targets = void>
struct Validation {
  Data x;
  Targets y;
};
template <class Data>
struct Validation<Data, void> {
  Data data;
};

template <class Data>
Validation(Data&&) -> Validation<Data>;
template <class X, class Y>
Validation(X&&, Y&&) -> Validation<X, Y>;

namespace detail {

template <class Extra>
inline constexpr bool is_validation = false;
template <class Data, class Targets>
inline constexpr bool is_validation<Validation<Data, Targets>> = true;

}  // namespace detail
}  // namespace tenon
