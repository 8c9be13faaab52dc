#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace tenon {

/// A span that holds a copy of its values. A temporary gives this where a named object gives a plain span.
template <class T, std::size_t Size = std::dynamic_extent>
class OwningSpan : public std::span<const T, Size> {
  using Span = std::span<const T, Size>;

 public:
  explicit OwningSpan(Span values)
      : OwningSpan{std::make_shared<const std::vector<T>>(values.begin(), values.end())} {}

  // Its parts must not be plain spans either.
  [[nodiscard]] auto first(std::size_t count) const { return copy_of(Span::first(count)); }
  [[nodiscard]] auto last(std::size_t count) const { return copy_of(Span::last(count)); }
  [[nodiscard]] auto subspan(std::size_t offset, std::size_t count = std::dynamic_extent) const {
    return copy_of(Span::subspan(offset, count));
  }
  template <std::size_t Count>
  [[nodiscard]] auto first() const {
    return copy_of(Span::template first<Count>());
  }
  template <std::size_t Count>
  [[nodiscard]] auto last() const {
    return copy_of(Span::template last<Count>());
  }
  template <std::size_t Offset, std::size_t Count = std::dynamic_extent>
  [[nodiscard]] auto subspan() const {
    return copy_of(Span::template subspan<Offset, Count>());
  }

 private:
  template <std::size_t Count>
  static OwningSpan<T, Count> copy_of(std::span<const T, Count> part) {
    return OwningSpan<T, Count>{part};
  }

  explicit OwningSpan(std::shared_ptr<const std::vector<T>> copy)
      : Span{copy->data(), copy->size()}, copy_{std::move(copy)} {}

  std::shared_ptr<const std::vector<T>> copy_;
};

/// The outputs for many samples: a row-major array of shape (samples, S...).
template <class T, class S>
struct Predictions {
  using value_type = T;
  std::vector<T> values;

  [[nodiscard]] std::size_t samples() const { return values.size() / S::size; }
  /// One sample's output.
  [[nodiscard]] std::span<const T, S::size> operator[](std::size_t sample) const& {
    return std::span<const T, S::size>{&values.at(sample * S::size), S::size};
  }
  [[nodiscard]] OwningSpan<T, S::size> operator[](std::size_t sample) const&& {
    return OwningSpan<T, S::size>{(*this)[sample]};
  }

  [[nodiscard]] std::array<std::size_t, S::rank + 1> shape() const {
    std::array<std::size_t, S::rank + 1> extents{samples()};
    std::copy(S::extents.begin(), S::extents.end(), extents.begin() + 1);
    return extents;
  }
  [[nodiscard]] std::size_t size() const { return values.size(); }
  [[nodiscard]] const T* data() const { return values.data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
};

}  // namespace tenon

// So that `*std::ranges::max_element(model.predict(x)[0])` works as it does with a span.
template <class T, std::size_t Size>
inline constexpr bool std::ranges::enable_borrowed_range<tenon::OwningSpan<T, Size>> = true;
