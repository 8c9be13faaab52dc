#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "tenon/core/config.hpp"

namespace tenon::detail {

template <class T>
TENON_COLD void destroy(const void* object) {
  delete static_cast<const T*>(object);
}

/// Takes over an object that was made with `new`.
std::shared_ptr<const void> adopt(const void* object, void (*deleter)(const void*));

/// As `make_shared`, which takes several times as long to compile for each type. It points to an `As`.
template <class T, class As = T, class... Arguments>
std::shared_ptr<As> boxed(Arguments&&... arguments) {
  T* const object = new T(std::forward<Arguments>(arguments)...);
  return {adopt(object, destroy<T>), object};
}

/// Borrows an lvalue, and takes ownership of an rvalue.
template <class T>
std::shared_ptr<std::remove_reference_t<T>> share(T&& object) {
  if constexpr (std::is_lvalue_reference_v<T>) {
    return {std::shared_ptr<void>{}, std::addressof(object)};
  } else {
    return boxed<T>(std::forward<T>(object));
  }
}

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/boxed.ipp"
#endif
