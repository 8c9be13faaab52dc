#pragma once

#include <type_traits>

// What a user's layer, loss, metric or optimizer may have. A member that is there but cannot be used as its
// concept describes must be an error, or it would be passed over in silence.

namespace tenon::detail {

/// A member template has no address to ask for. But a name that two bases share is ambiguous, whatever it is.
struct KnownMembers {
  int output, forward, parameters, needs, children, validate;
};

template <class T>
struct BesideKnownMembers : T, KnownMembers {};

/// Whether the class T has a member of this name, of any kind. A final class cannot tell, and gives
/// `unknown`.
#define TENON_HAS_MEMBER(T, member, unknown)                                                        \
  ((!::tenon::detail::Extensible<T> && (unknown)) || (::tenon::detail::Extensible<T> && !requires { \
     requires ::tenon::detail::Extensible<T>;                                                       \
     &::tenon::detail::BesideKnownMembers<T>::member;                                               \
   }))

template <class T>
concept Extensible = std::is_class_v<T> && !std::is_final_v<T>;

/// Its `static constexpr Traits traits`, or the defaults.
template <class Traits, class T>
consteval Traits declared_traits() {
  if constexpr (requires { T::traits; }) {
    return T::traits;
  } else {
    return {};
  }
}

/// Lets it check its tunables.
template <class T>
void validate([[maybe_unused]] const T& given) {
  if constexpr (requires { given.validate(); }) {
    given.validate();
  } else {
    static_assert(!TENON_HAS_MEMBER(T, validate, false), "Write `void validate() const`.");
  }
}

}  // namespace tenon::detail
