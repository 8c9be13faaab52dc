#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tenon/core/checkpoint.hpp"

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

  /// A checkpoint that the run could continue from.
  virtual std::optional<Checkpoint> offer(TrainingRun& /*run*/) { return std::nullopt; }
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
concept BuiltInCallback = std::derived_from<typename C::Hooks, Hooks>;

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

template <class Given>
TENON_COLD std::unique_ptr<Hooks> hooks_of(Given& callback, [[maybe_unused]] TrainingRun& run) {
  using C = std::remove_const_t<Given>;
  if constexpr (BuiltInCallback<C>) {
    return std::unique_ptr<Hooks>{new typename C::Hooks{callback, run}};
  } else {
    return std::unique_ptr<Hooks>{new UserHooks<std::conditional_t<std::is_const_v<Given>, C, C&>>{callback}};
  }
}

}  // namespace detail
}  // namespace tenon
