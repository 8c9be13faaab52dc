#pragma once

#include <exception>
#include <functional>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/error.hpp"
#include "tenon/core/function_ref.hpp"

namespace tenon {

/// The data is sound, but of a kind that Tenon does not read, such as an array of strings.
struct Unsupported : Error {
  using Error::Error;
};

namespace detail {

/// Throws the exception in flight again. If it is one of Tenon's, or a lack of memory, `where()` comes first.
[[noreturn]] TENON_COLD inline void rethrow_from(FunctionRef<std::string()> where) {
  try {
    throw;
  } catch (const Unsupported& error) {
    throw Unsupported{text(where(), ": ", error.what())};
  } catch (const OutOfMemory& error) {
    throw OutOfMemory{text(where(), ": ", error.what()), error.needed, error.free};
  } catch (const Error& error) {
    throw Error{text(where(), ": ", error.what())};
  } catch (const std::bad_alloc&) {
    throw OutOfMemory{text(where(), ": there is not enough memory to hold it"), 0, 0};
  }
}

struct FixedText {
  std::string_view words;
  std::string operator()() const { return text(words); }
};

/// Runs `work`, and puts `where` (a string, or a function that makes one) in front of any error. Parsers say
/// only what is wrong, and their callers say where.
template <class Where, class Work>
decltype(auto) located(const Where& where, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const std::exception&) {
    if constexpr (requires { where(); }) {
      rethrow_from(where);
    } else {
      rethrow_from(FixedText{where});
    }
  }
}

/// Lists what a file does hold, for a message about what it does not: "'a', 'b', 'c'".
template <class Items, class Name = std::identity>
TENON_COLD std::string listed(const Items& items, Name name_of = {}) {
  constexpr int most = 20;
  std::string list;
  int count = 0;
  for (const auto& item : items) {
    if (count == most) return list.append(", ...");
    list.append(count++ > 0 ? ", '" : "'").append(name_of(item)).append("'");
  }
  return count > 0 ? list : "none";
}

}  // namespace detail
}  // namespace tenon
