#pragma once

#include <cstddef>
#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "tenon/core/config.hpp"

namespace tenon {

/// Every run-time failure. The message names what was being read, what was expected and what was found.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

/// A reference to anything that can be streamed. Erasing the type lets all messages share one copy of the
/// formatting code, which would otherwise take a tenth of a program's compile time.
struct TextPart {
  const void* value;
  void (*print)(std::ostream&, const void*);
};

template <class T>
void print_erased(std::ostream& out, const void* value) {
  out << *static_cast<const T*>(value);
}

template <class T>
TextPart text_part(const T& value) {
  return {static_cast<const void*>(&value), print_erased<T>};
}

std::string join_parts(std::initializer_list<TextPart> parts);
[[noreturn]] void throw_parts(std::initializer_list<TextPart> parts);

/// Streams its arguments into a string, whatever the program's locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  return join_parts({text_part<std::decay_t<const Parts>>(parts)...});
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw_parts({text_part<std::decay_t<const Parts>>(parts)...});
}

/// Spells a range of extents as NumPy does: "()", "(3,)", "(28, 28, 1)".
template <class Extents>
TENON_COLD std::string shape_text(const Extents& extents) {
  std::string spelled = "(";
  int rank = 0;
  for (const auto extent : extents) spelled.append(text(rank++ > 0 ? ", " : "", extent));
  spelled.append(rank == 1 ? ",)" : ")");
  return spelled;
}

}  // namespace detail

/// The host or a device has too little memory. A size that is not known is 0.
struct OutOfMemory : Error {
  OutOfMemory(const std::string& message, std::size_t needed_bytes, std::size_t free_bytes)
      : Error{message}, needed{needed_bytes}, free{free_bytes} {}
  OutOfMemory(std::size_t needed_bytes, std::size_t free_bytes);

  std::size_t needed;
  std::size_t free;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/core/error.ipp"
#endif
