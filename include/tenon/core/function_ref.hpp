#pragma once

namespace tenon::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable, like C++26's std::function_ref, which may also be empty. It keeps the code that calls
/// it out of line, so that is compiled once. The callable must outlive it.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  FunctionRef() = default;
  template <class Function>
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for the callable.
  FunctionRef(const Function& function) : function_{&function}, call_{call<Function>} {}

  explicit operator bool() const { return call_ != nullptr; }
  Result operator()(Arguments... arguments) const { return call_(function_, arguments...); }

 private:
  template <class Function>
  static Result call(const void* function, Arguments... arguments) {
    return (*static_cast<const Function*>(function))(arguments...);
  }

  const void* function_ = nullptr;
  Result (*call_)(const void*, Arguments...) = nullptr;
};

}  // namespace tenon::detail
