#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tenon/core/run/checkpoint.hpp"

namespace tenon {

class TrainingRun;

namespace detail {

/// A callback as the fit loop sees it. It lives for one call of `fit`. Its constructor checks its options,
/// and destroys nothing, since another callback may yet refuse the run.
class Hooks {
 public:
  explicit Hooks(std::string_view kind) : name{kind} {}
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  virtual ~Hooks() = default;

  /// Names its state in a checkpoint.
  std::string name;

  /// The time to `offer` the run a checkpoint to continue from.
  virtual void on_start(TrainingRun& /*run*/) {}
  virtual void state(const Keeper& /*keep*/) {}

  virtual void on_train_begin(TrainingRun& /*run*/) {}
  virtual void on_epoch_begin(TrainingRun& /*run*/) {}
  virtual void on_step_end(TrainingRun& /*run*/) {}
  virtual void on_epoch_end(TrainingRun& /*run*/) {}
  virtual void on_train_end(TrainingRun& /*run*/) {}
  /// Every callback has seen all that has happened, so the run can be checkpointed. That is why their order
  /// does not matter.
  virtual void at_rest(TrainingRun& /*run*/) {}
  /// The run is about to end with an error, but the epoch's training is sound.
  virtual void on_failed_validation(TrainingRun& /*run*/) {}
};

// Naming a member is enough, so that a hook with the wrong parameters fails to compile rather than to run.
#define TENON_HAS_HOOK(hook) \
  (requires { &C::hook; } || requires(C& callback, TrainingRun& run) { callback.hook(run); })

template <class C>
concept HasHooks =
    TENON_HAS_HOOK(on_train_begin) || TENON_HAS_HOOK(on_epoch_begin) || TENON_HAS_HOOK(on_step_end) ||
    TENON_HAS_HOOK(on_epoch_end) || TENON_HAS_HOOK(on_train_end);

template <class C>
concept BuiltInCallback = requires(const C& callback, TrainingRun& run) {
  { callback.hooks(run) } -> std::same_as<std::unique_ptr<Hooks>>;
};

/// Borrows a user's callback, or holds a copy of a const one.
template <class Held, class C = std::remove_reference_t<Held>>
class UserHooks final : public Hooks {
  static constexpr bool keeps_state = requires(C& callback, const Keeper& keep) { callback.state(keep); };

 public:
  explicit UserHooks(Held callback)
      : Hooks{keeps_state ? "callback" : "stateless"}, callback_{std::forward<Held>(callback)} {}

  void state([[maybe_unused]] const Keeper& keep) override {
    if constexpr (keeps_state ||
                  requires { requires std::is_member_function_pointer_v<decltype(&C::state)>; }) {
      callback_.state(keep);
    }
  }
  void on_train_begin([[maybe_unused]] TrainingRun& run) override {
    if constexpr (TENON_HAS_HOOK(on_train_begin)) callback_.on_train_begin(run);
  }
  void on_epoch_begin([[maybe_unused]] TrainingRun& run) override {
    if constexpr (TENON_HAS_HOOK(on_epoch_begin)) callback_.on_epoch_begin(run);
  }
  void on_step_end([[maybe_unused]] TrainingRun& run) override {
    if constexpr (TENON_HAS_HOOK(on_step_end)) callback_.on_step_end(run);
  }
  void on_epoch_end([[maybe_unused]] TrainingRun& run) override {
    if constexpr (TENON_HAS_HOOK(on_epoch_end)) callback_.on_epoch_end(run);
    if constexpr (!HasHooks<C>) callback_(run);
  }
  void on_train_end([[maybe_unused]] TrainingRun& run) override {
    if constexpr (TENON_HAS_HOOK(on_train_end)) callback_.on_train_end(run);
  }

 private:
  Held callback_;
};

#undef TENON_HAS_HOOK

}  // namespace detail

/// A function of the `TrainingRun&`, called after each epoch, or a struct with any of
///
///     void on_train_begin(TrainingRun&);  // and on_epoch_begin, on_step_end, on_epoch_end, on_train_end
///     void state(const Keeper& keep);     // keep("name", member) for whatever must survive a resume
template <class C>
concept Callback = detail::BuiltInCallback<C> || detail::HasHooks<C> || std::invocable<C&, TrainingRun&>;

namespace detail {

/// A borrowed callback, without its type. It may be empty.
class AnyCallback {
 public:
  AnyCallback() = default;
  template <class Given, class C = std::remove_const_t<Given>>
  explicit AnyCallback(Given* callback)
      : callback_{static_cast<void*>(const_cast<C*>(callback))}, make_{make<Given>} {
    if constexpr (BuiltInCallback<C>) writes_output = C::writes_output;
    if constexpr (BuiltInCallback<C> && requires { callback->on_signal; })
      catches_signals = callback->on_signal;
  }

  explicit operator bool() const { return callback_ != nullptr; }
  [[nodiscard]] std::unique_ptr<Hooks> hooks(TrainingRun& run) const { return make_(callback_, run); }

  /// Of several processes, only the first runs such a callback.
  bool writes_output = false;
  bool catches_signals = false;

 private:
  template <class Given, class C = std::remove_const_t<Given>>
  TENON_COLD static std::unique_ptr<Hooks> make(void* erased, [[maybe_unused]] TrainingRun& run) {
    Given& callback = *static_cast<Given*>(erased);
    if constexpr (BuiltInCallback<C>) {
      return callback.hooks(run);
    } else {
      return std::unique_ptr<Hooks>{
          new UserHooks<std::conditional_t<std::is_const_v<Given>, C, C&>>{callback}};
    }
  }

  void* callback_ = nullptr;
  std::unique_ptr<Hooks> (*make_)(void*, TrainingRun&) = nullptr;
};

}  // namespace detail
}  // namespace tenon
