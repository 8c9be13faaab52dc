#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/select.hpp"

namespace tenon {
namespace detail {

std::size_t default_workers();

}  // namespace detail

/// Lets a map's function run on several threads at once: by default, one for each CPU that the process may
/// use.
struct Workers {
  std::size_t count = detail::default_workers();
};

namespace detail {

/// Applies `(*function)(element, random, origin)`. `Own` says how that function may be called.
template <class Upstream, class Function, Work Own>
struct Mapped : StageAfter<Upstream> {
  static constexpr Work work = Own == Work::light ? Upstream::work : Own;

  std::shared_ptr<Function> function;
  Random random;
  std::size_t threads;

  [[nodiscard]] std::size_t workers() const { return std::max(threads, this->upstream.workers()); }

  [[nodiscard]] DataLayout layout() const {
    DataLayout own = stage_layout(this->upstream);
    if constexpr (Own == Work::serial) {
      if (Function::template has_state<YieldOf<Upstream>>())
        own.order = own.picked().order, own.rereadable = false;
    }
    return own;
  }

  template <class Job>
  auto make(std::pair<Job, Random>& payload, Origin& origin) const {
    auto element = payload.first.run(origin);
    if constexpr (CarriesOrigin<decltype(element)>) element.from = origin;
    auto result = (*function)(std::move(element), payload.second, std::as_const(origin));
    trace(result, origin);
    return result;
  }

  // Jobs are pulled in order, one at a time, so this is the place to finish those that workers must not run.
  [[nodiscard]] auto defer(JobOf<Upstream> job, std::uint64_t epoch, std::uint64_t index) const {
    const Random own = random.fork(epoch).fork(index);
    if constexpr (Own == Work::parallel && Upstream::work == Work::serial) {
      return Deferred<Mapped, std::pair<Ready<YieldOf<Upstream>>, Random>>{this,
                                                                           {finish(std::move(job)), own}};
    } else {
      return Deferred<Mapped, std::pair<JobOf<Upstream>, Random>>{this, {std::move(job), own}};
    }
  }

  [[nodiscard]] std::size_t size() const
    requires Indexed<Upstream>
  {
    return this->upstream.size();
  }
  [[nodiscard]] auto job(std::uint64_t epoch, std::size_t index) const {
    return defer(this->upstream.job(epoch, index), epoch, index);
  }

  struct Cursor : CountingCursor<Mapped, Upstream> {
    using CountingCursor<Mapped, Upstream>::CountingCursor;

    auto next() {
      auto job = this->pull();
      return job ? std::optional{this->stage->defer(std::move(*job), this->epoch, this->pulled - 1)}
                 : std::nullopt;
    }
  };
};

template <Work Own, class Function>
auto mapping(Function function, std::optional<Seed> seed = {}, std::size_t threads = 1) {
  check_positive(threads, "map: the number of workers");
  const auto extend = [=, shared = share(std::move(function))]<class Stage>(Stage upstream) {
    const Random random = random_for(Use::map, seed.value_or(Seed{}));
    return Pipeline{Mapped<Stage, Function, Own>{{std::move(upstream)}, shared, random, threads},
                    seed ? text("map(", seed_text(*seed), ')') : ""};
  };
  if constexpr (Own == Work::serial) {
    return Adaptor{[=](auto upstream) { return extend(settled(std::move(upstream))); }};
  } else {
    return Adaptor{extend};
  }
}

/// Calls a user's function, which may take its element by value or by any kind of reference.
template <class Function, bool Seeded>
struct UserFunction {
  Function function;

  template <class Element>
  auto operator()(Element element, Random random, const Origin& /*origin*/) {
    if constexpr (Seeded) {
      return call(element, random);
    } else {
      return call(element);
    }
  }

  /// Whether it can change itself, as a mutable lambda can.
  template <class Element>
  static constexpr bool has_state() {
    const auto needs_mutable = []<class... Rest>(Rest... /*random*/) {
      return !std::disjunction_v<std::is_invocable<const Function&, Element, Rest...>,
                                 std::is_invocable<const Function&, Element&, Rest...>>;
    };
    if constexpr (Seeded) {
      return needs_mutable(Random{});
    } else {
      return needs_mutable();
    }
  }

  template <class Element, class... Rest>
  auto call(Element& element, Rest... rest) {
    if constexpr (std::is_invocable_v<Function&, Element, Rest...>) {
      return std::invoke(function, std::move(element), rest...);
    } else {
      return std::invoke(function, element, rest...);
    }
  }
};

}  // namespace detail

/// Replaces each element with `function(element)`. Calls are made in order, one at a time.
template <class Function>
auto map(Function function) {
  return detail::mapping<detail::Work::serial>(detail::UserFunction<Function, false>{std::move(function)});
}

/// The same, with calls made on several threads at once. The elements keep their order.
template <class Function>
auto map(Function function, Workers workers) {
  using Call = detail::UserFunction<Function, false>;
  return detail::mapping<detail::Work::parallel>(Call{std::move(function)}, {}, workers.count);
}

/// Calls `function(element, random)`, where `random` depends only on the seed, the epoch and the element's
/// place.
template <class Function>
auto map(Function function, Seed seed) {
  return detail::mapping<detail::Work::serial>(detail::UserFunction<Function, true>{std::move(function)},
                                               seed);
}

template <class Function>
auto map(Function function, Seed seed, Workers workers) {
  using Call = detail::UserFunction<Function, true>;
  return detail::mapping<detail::Work::parallel>(Call{std::move(function)}, seed, workers.count);
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/adaptors/map.ipp"
#endif
