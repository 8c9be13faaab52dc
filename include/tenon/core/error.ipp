#pragma once

#include "tenon/core/error.hpp"

#include <cstddef>
#include <initializer_list>
#include <locale>
#include <sstream>
#include <string>

namespace tenon {

TENON_COLD TENON_COMPILED std::string detail::join_parts(std::initializer_list<TextPart> parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  for (const TextPart& part : parts) part.print(out, part.value);
  return out.str();
}

TENON_COLD TENON_COMPILED void detail::throw_parts(std::initializer_list<TextPart> parts) {
  throw Error{join_parts(parts)};
}

TENON_COLD TENON_COMPILED OutOfMemory::OutOfMemory(std::size_t needed_bytes, std::size_t free_bytes)
    : OutOfMemory{
          detail::text("out of memory: ", needed_bytes, " bytes are needed and ", free_bytes, " are free"),
          needed_bytes, free_bytes} {}

}  // namespace tenon
