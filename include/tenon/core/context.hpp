#pragma once

#include <functional>
#include <new>
#include <string>
#include <utility>

#include "tenon/core/error.hpp"

namespace tenon {

/// The data is sound, but of a kind that Tenon does not read, such as an array of strings.
struct Unsupported : Error {
  using Error::Error;
};

namespace detail {

/// Runs `work`, and puts `place` (a string, or a function that makes one) in front of any error. Parsers say
/// only what is wrong, and their callers say where.
template <class Place, class Work>
decltype(auto) located(const Place& place, Work&& work) {
  const auto here = [&](const char* cause) {
    if constexpr (requires { place(); }) {
      return place() + ": " + cause;
    } else {
      return place + ": " + cause;
    }
  };
  try {
    return std::forward<Work>(work)();
  } catch (const Unsupported& error) {
    throw Unsupported{here(error.what())};
  } catch (const OutOfMemory& error) {
    throw OutOfMemory{here(error.what()), error.needed, error.free};
  } catch (const Error& error) {
    throw Error{here(error.what())};
  } catch (const std::bad_alloc&) {
    throw OutOfMemory{here("there is not enough memory to hold it"), 0, 0};
  }
}

/// Lists what a file does hold, for a message about what it does not: "'a', 'b', 'c'".
template <class Items, class Name = std::identity>
std::string listed(const Items& items, Name name_of = {}) {
  constexpr int most = 20;
  std::string list;
  int count = 0;
  for (const auto& item : items) {
    if (count == most) return list + ", ...";
    list.append(count++ > 0 ? ", '" : "'").append(name_of(item)).append("'");
  }
  return count > 0 ? list : "none";
}

}  // namespace detail
}  // namespace tenon
