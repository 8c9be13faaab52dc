#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "tenon/core/dataset.hpp"
#include "tenon/model/staging.hpp"

namespace tenon::detail {

/// One element of a data set, without its types: a sample or a batch.
struct AnyElement {
  const ArrayReader& input;
  const ArrayReader& target;
  const ArrayReader* weight;
  /// Where its n-th sample came from, or nothing if it cannot tell.
  SampleName origin;
};

using UseElement = FunctionRef<void(const AnyElement&)>;

struct Unweighted {};

/// Calls `visit(input, target, weight)`.
struct Unpack {
  template <class Element>
  decltype(auto) operator()(const Element& element, const auto& visit) const {
    if constexpr (WeightedElement<Element>) {
      const auto& [input, target, weight] = element;
      return visit(input, target, weight);
    } else {
      const auto& [input, target] = element;
      return visit(input, target, Unweighted{});
    }
  }
};

/// Parts that are not arrays have had their error from CheckParts.
template <class Input, class Target, class Weight>
void use_parts(const Input& input, const Target& target, [[maybe_unused]] const Weight& weight,
               SampleName origin, UseElement use) {
  if constexpr (HostArray<Input> && HostArray<Target> && HostArray<Weight>) {
    const auto weights = detail::reader_of(weight);
    use({detail::reader_of(input), detail::reader_of(target), &weights, origin});
  } else if constexpr (HostArray<Input> && HostArray<Target>) {
    use({detail::reader_of(input), detail::reader_of(target), nullptr, origin});
  }
}

/// Where a run stands in its data.
struct Bookmark {
  /// The number of the first pass that it made, and the elements taken from the open one, or 0 if none is.
  std::uint64_t first_pass = 0;
  std::uint64_t taken = 0;
  /// Empty unless the data set is Resumable.
  Position position{};
};

/// A data set without its type, with at most one pass open.
class AnyDataset {
 public:
  virtual ~AnyDataset() = default;

  /// Opens the pass of this number, from its start or from a position.
  virtual void open(std::uint64_t pass, const std::optional<Random>& shuffle, const Position* from) = 0;
  virtual void close() = 0;
  /// Moves on if asked to, and tells whether an element is there.
  virtual bool advance(bool move) = 0;
  /// The element that is there, or, if it is `indexable`, any other.
  virtual void read(std::size_t index, UseElement use) = 0;

  /// Empty unless it is `resumable`.
  [[nodiscard]] virtual Position position() const = 0;
  [[nodiscard]] virtual std::size_t size_hint() const = 0;

  /// That of its pipeline.
  std::string recipe;
  DataLayout layout;
  bool resumable = false;
  bool indexable = false;
  /// Reading an element may be what moves it on.
  bool single_pass = false;
  /// Of the open pass, if it is `indexable`.
  std::size_t size = 0;
};

/// It borrows the data if `Held` is a reference.
template <class Held, class Parts = Unpack>
class DatasetOf final : public AnyDataset {
  using Data = std::remove_reference_t<Held>;
  using Iterator = decltype(std::begin(std::declval<Data&>()));

 public:
  TENON_COLD explicit DatasetOf(Held&& data) : held_{std::forward<Held>(data)} {
    recipe = detail::recipe_of(data_);
    layout = detail::layout_of(data_);
    resumable = Resumable<Data>;
    indexable = Indexable<Data>;
    single_pass = !std::forward_iterator<Iterator>;
  }

  TENON_COLD void open(std::uint64_t pass, const std::optional<Random>& shuffle,
                       [[maybe_unused]] const Position* from) override {
    close();
    detail::prepare_pass(data_, pass, shuffle);
    if constexpr (Resumable<Data>) {
      if (from != nullptr) data_.restore(*from);
    }
    at_.emplace(std::begin(data_));
    if constexpr (Indexable<Data>) size = static_cast<std::size_t>(std::end(data_) - *at_);
  }

  TENON_COLD void close() override { at_.reset(); }

  bool advance(bool move) override {
    if (move) ++*at_;
    return *at_ != std::end(data_);
  }

  void read([[maybe_unused]] std::size_t index, UseElement use) override {
    if constexpr (Indexable<Data>) {
      const auto here = static_cast<std::iter_difference_t<Iterator>>(size) - (std::end(data_) - *at_);
      give((*at_)[static_cast<std::iter_difference_t<Iterator>>(index) - here], use);
    } else {
      give(**at_, use);
    }
  }

  [[nodiscard]] Position position() const override {
    if constexpr (Resumable<Data>) {
      return data_.position();
    } else {
      return {};
    }
  }
  [[nodiscard]] std::size_t size_hint() const override { return detail::size_hint_of(data_); }

 private:
  template <class Element>
  void give(const Element& element, UseElement use) const {
    const auto origin = [&]([[maybe_unused]] Index n) -> std::string {
      if constexpr (Traceable<Element>) {
        if (std::string own = element.origin(static_cast<std::size_t>(n)); !own.empty()) return own;
      }
      if constexpr (requires { at_->origin().known(); }) {
        if (at_->origin().known()) return at_->origin().text(static_cast<std::size_t>(n));
      }
      return {};
    };
    Parts{}(element, [&](const auto& input, const auto& target, const auto& weight) {
      detail::use_parts(input, target, weight, origin, use);
    });
  }

  Held held_;
  Data& data_ = held_;
  std::optional<Iterator> at_;
};

}  // namespace tenon::detail
