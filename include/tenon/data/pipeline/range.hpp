#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/dataset.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/pipeline/ahead.hpp"
#include "tenon/data/pipeline/stage.hpp"
#include "tenon/data/pipeline/state.hpp"

namespace tenon {

/// A source and its adaptors, as a `Resumable` input range. Each `begin()` starts a pass over the next epoch,
/// unless `start_epoch` or `restore` said otherwise. It is a handle: copies share the epoch and position.
template <class Stage>
class Pipeline : public std::ranges::view_base {
  using Runner = decltype(detail::settled(std::declval<Stage>()));

  class Iteration;

 public:
  using Element = decltype(detail::with_origin(std::declval<detail::YieldOf<Stage>>(), Origin{}));

  /// When the last copy of an iterator goes, so do the workers and buffers of its pass.
  class Iterator {
   public:
    using value_type = Element;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(std::shared_ptr<Iteration> iteration) : iteration_{std::move(iteration)} {}

    Element& operator*() const { return iteration_->give(); }
    Element* operator->() const { return std::addressof(**this); }
    Iterator& operator++() {
      iteration_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !iteration_->fetch(); }

    /// Where the element came from, if it cannot say so itself.
    [[nodiscard]] const Origin& origin() const { return iteration_->origin; }

   private:
    std::shared_ptr<Iteration> iteration_;
  };

  TENON_COLD explicit Pipeline(Stage stage, std::string recipe = {})
      : state_{detail::boxed<State, detail::PipelineState>(detail::settled(std::move(stage)),
                                                           std::move(recipe))} {}

  [[nodiscard]] Iterator begin() const {
    return Iterator{detail::boxed<Iteration>(state_, state_->begin_pass())};
  }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

  void start_epoch(std::uint64_t epoch) { state_->start_epoch(epoch); }
  [[nodiscard]] Position position() const { return state_->reached; }
  void restore(const Position& position) { state_->restore(position); }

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
  void prepend_recipe(const std::string& earlier) { state_->prepend_recipe(earlier); }

  // For `fit`.
  [[nodiscard]] detail::DataLayout layout() const { return detail::stage_layout(stage()); }
  void prepare_pass(std::uint64_t epoch, const std::optional<Random>& shuffle) const {
    state_->start_epoch(epoch);
    state_->shuffle = shuffle;
  }

  /// What the next adaptor builds on.
  [[nodiscard]] const Stage& stage() const {
    if constexpr (std::same_as<Runner, Stage>) {
      return runner_in(*state_);
    } else {
      return runner_in(*state_).upstream;
    }
  }

 private:
  struct State final : detail::PipelineState {
    State(Runner&& stages, std::string&& steps)
        : PipelineState{std::move(steps)}, runner{std::move(stages)} {}

    Runner runner;
  };

  static const Runner& runner_in(const detail::PipelineState& state) {
    return static_cast<const State&>(state).runner;
  }

  std::shared_ptr<detail::PipelineState> state_;
};

// Makes each element only when it is asked for, so that `++` neither waits nor moves the position too far.
template <class Stage>
class Pipeline<Stage>::Iteration {
 public:
  Iteration(std::shared_ptr<detail::PipelineState> state, detail::Start start)
      : state_{std::move(state)}, epoch_{start.epoch()}, cursor_{runner_in(*state_), start} {
    start.check_all_read();
    state_->latest = element_;
  }

  Origin origin;

  bool fetch() {
    if (*element_ || ended_) return !ended_;
    auto job = cursor_.next();
    ended_ = !job;
    if (ended_) return false;
    Origin from;
    if constexpr (detail::CarriesOrigin<detail::YieldOf<Stage>> && Traceable<Element>) {
      Element& element = element_->emplace(job->run(from));
      element.from = std::move(from);
    } else {
      auto value = job->run(from);
      if constexpr (!Traceable<Element>) origin = from;
      element_->emplace(detail::with_origin(std::move(value), std::move(from)));
    }
    given_ = false;
    return true;
  }

  Element& give() {
    if (!fetch()) detail::fail("the pipeline has no more elements");
    if (!std::exchange(given_, true)) {
      state_->reached.clear();
      state_->reached.push_back(epoch_);
      cursor_.save(state_->reached);
    }
    return **element_;
  }

  void advance() {
    give();
    element_->reset();
  }

 private:
  std::shared_ptr<detail::PipelineState> state_;
  std::uint64_t epoch_;
  detail::CursorOf<Runner> cursor_;
  std::shared_ptr<std::optional<Element>> element_ = detail::boxed<std::optional<Element>>();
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
