#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>

#include "tenon/core/dataset.hpp"
#include "tenon/data/pipeline/ahead.hpp"
#include "tenon/data/pipeline/stage.hpp"

namespace tenon {

/// A source and its adaptors, as a `Resumable` input range. Each `begin()` starts a pass over the next epoch,
/// unless `start_epoch` or `restore` said otherwise. It is a handle: copies share the epoch and position.
template <class Stage>
class Pipeline : public std::ranges::view_base {
  using Runner = decltype(detail::settled(std::declval<Stage>()));

  class Pass;

 public:
  using Element = decltype(detail::with_origin(std::declval<detail::YieldOf<Stage>>(), Origin{}));

  /// When the last copy of an iterator goes, so do the workers and buffers of its pass.
  class Iterator {
   public:
    using value_type = Element;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(std::shared_ptr<Pass> pass) : pass_{std::move(pass)} {}

    Element& operator*() const { return pass_->give(); }
    Element* operator->() const { return std::addressof(**this); }
    Iterator& operator++() {
      pass_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !pass_->fetch(); }

    /// Where the element came from, if it cannot say so itself.
    [[nodiscard]] const Origin& origin() const { return pass_->origin; }

   private:
    std::shared_ptr<Pass> pass_;
  };

  TENON_COLD explicit Pipeline(Stage stage, std::string recipe = {})
      : state_{std::make_shared<State>(State{detail::settled(std::move(stage)), std::move(recipe)})} {}

  [[nodiscard]] Iterator begin() const {
    state_->reached = std::exchange(state_->start, {state_->start.front() + 1});
    const std::span<const std::uint64_t> position{state_->reached};
    const detail::Start start{position.front(), std::exchange(state_->shuffle, std::nullopt),
                              position.subspan(1)};
    return Iterator{std::make_shared<Pass>(state_, start)};
  }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

  void start_epoch(std::uint64_t epoch) { restore({epoch}); }
  [[nodiscard]] Position position() const { return state_->reached; }
  void restore(const Position& position) {
    detail::Start::check(!position.empty());
    state_->start = state_->reached = position;
  }

  /// The elements in a whole pass, or 0 if that is unknown.
  [[nodiscard]] std::size_t size_hint() const { return detail::length_hint(stage()); }
  [[nodiscard]] std::size_t size() const
    requires detail::Indexed<Stage>
  {
    return stage().size();
  }

  /// The steps that decide which elements come, in what order and with what random numbers, such as
  /// "shuffle(Seed{1}) | take(100)". A checkpoint keeps it.
  [[nodiscard]] const std::string& recipe() const& { return state_->recipe; }
  [[nodiscard]] std::string recipe() const&& { return state_->recipe; }
  /// For the adaptor that made this pipeline, which alone knows what came before it.
  TENON_COLD void prepend_recipe(const std::string& earlier) {
    std::string& own = state_->recipe;
    own = earlier + (earlier.empty() || own.empty() ? "" : " | ") + own;
  }

  // For `fit`.
  [[nodiscard]] detail::DataLayout layout() const { return detail::stage_layout(stage()); }
  void prepare_pass(std::uint64_t epoch, const std::optional<Random>& shuffle) const {
    state_->start = state_->reached = {epoch};
    state_->shuffle = shuffle;
  }

  /// What the next adaptor builds on.
  [[nodiscard]] const Stage& stage() const {
    if constexpr (std::same_as<Runner, Stage>) {
      return state_->runner;
    } else {
      return state_->runner.upstream;
    }
  }

 private:
  using Slot = std::shared_ptr<std::optional<Element>>;

  struct State {
    Runner runner;
    std::string recipe;
    Position start{0};  // The epoch, then whatever the cursors saved.
    Position reached{0};
    std::optional<Random> shuffle{};  // For the next pass only.
    Slot latest{};                    // So that `const auto& first = *data.begin()` outlives the iterator.
  };

  std::shared_ptr<State> state_;
};

// Makes each element only when it is asked for, so that `++` neither waits nor moves the position too far.
template <class Stage>
class Pipeline<Stage>::Pass {
 public:
  Pass(std::shared_ptr<State> state, detail::Start start)
      : state_{std::move(state)}, epoch_{start.epoch()}, cursor_{state_->runner, start} {
    start.check_all_read();
    state_->latest = element_;
  }

  Origin origin;

  bool fetch() {
    if (*element_ || ended_) return !ended_;
    auto job = cursor_.next();
    ended_ = !job;
    if (ended_) return false;
    auto [value, from] = detail::finish(std::move(*job));
    if constexpr (!Traceable<Element>) origin = from;
    element_->emplace(detail::with_origin(std::move(value), std::move(from)));
    given_ = false;
    return true;
  }

  Element& give() {
    if (!fetch()) detail::fail("the pipeline has no more elements");
    if (!std::exchange(given_, true)) {
      state_->reached.assign(1, epoch_);
      cursor_.save(state_->reached);
    }
    return **element_;
  }

  void advance() {
    give();
    element_->reset();
  }

 private:
  std::shared_ptr<State> state_;
  std::uint64_t epoch_;
  detail::CursorOf<Runner> cursor_;
  Slot element_ = std::make_shared<std::optional<Element>>();
  bool given_ = false;
  bool ended_ = false;
};

template <class Base, class Function>
inline constexpr bool detail::ignores_places<std::ranges::transform_view<Base, Function>> = true;
template <class Base, class Predicate>
inline constexpr bool detail::ignores_places<std::ranges::filter_view<Base, Predicate>> = true;

}  // namespace tenon

// A restored pass is shorter than size() says.
template <class Stage>
inline constexpr bool std::ranges::disable_sized_range<tenon::Pipeline<Stage>> = true;
