#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace tenon::detail {

struct RecycleBlock {
  std::size_t capacity;

  void operator()(void* block) const;
};
using Block = std::unique_ptr<void, RecycleBlock>;

/// At least `bytes` of uninitialised memory, aligned to a cache line. A freed block is kept for the next
/// request of a similar size.
Block allocate_block(std::size_t bytes);

/// The same, for views to keep alive.
std::shared_ptr<void> allocate_shared_block(std::size_t bytes);

struct Owned {
  virtual ~Owned() = default;
};

/// Takes over an object that was made with `new`.
std::shared_ptr<Owned> adopt(Owned* object);

template <class T>
struct Box final : Owned {
  template <class... Arguments>
  explicit Box(std::in_place_t /*tag*/, Arguments&&... arguments)
      : value(std::forward<Arguments>(arguments)...) {}

  T value;
};

/// As `make_shared`, which takes several times as long to compile for each type.
template <class T, class... Arguments>
std::shared_ptr<T> boxed(Arguments&&... arguments) {
  auto* const box = new Box<T>(std::in_place, std::forward<Arguments>(arguments)...);
  return {adopt(box), std::addressof(box->value)};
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
#include "tenon/data/pipeline/storage.ipp"
#endif
