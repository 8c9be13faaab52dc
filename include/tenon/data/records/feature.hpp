#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/allocate.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/pipeline/arrays.hpp"
#include "tenon/data/records/protobuf.hpp"
#include "tenon/data/records/record.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {
namespace detail {

/// A named message inside a record.
struct FeatureSource {
  Record record;
  std::string_view key;
  std::string_view message;

  /// Names it in an error.
  std::string operator()() const { return text(record.origin(), ", feature '", key, "'"); }
};

}  // namespace detail

/// One list of byte strings, floats or integers. It shares the record's bytes, and keeps them alive.
class Feature {
 public:
  TENON_LAZY_ENTRY explicit Feature(const detail::FeatureSource& source);

  [[nodiscard]] FeatureKind kind() const { return kind_; }

  /// How many values the list holds.
  TENON_LAZY_ENTRY [[nodiscard]] std::size_t size() const;

  TENON_LAZY_ENTRY [[nodiscard]] std::vector<std::string_view> byte_strings() const;

  /// The only byte string.
  TENON_LAZY_ENTRY [[nodiscard]] std::string_view bytes() const;

  /// The only number.
  template <Storable T>
  [[nodiscard]] T number() const {
    T value{};
    copy_to(std::span{&value, 1});
    return value;
  }

  /// The numbers, as a flat array or in the given shape.
  template <Storable T>
  [[nodiscard]] xt::xarray<T> as() const {
    return as<T>({size()});
  }
  template <Storable T>
  [[nodiscard]] xt::xarray<T> as(const std::vector<std::size_t>& shape) const {
    auto array = detail::located(source_, [&] { return detail::allocate_array<T>(shape); });
    copy_to(std::span{array.data(), array.size()});
    return array;
  }

  /// Decodes the numbers into `out`, which they must fill exactly.
  template <Storable T>
  void copy_to(std::span<T> out) const;

  /// The only byte string, read as little-endian values of `T`, as `tf.io.decode_raw` does. Values of
  /// one byte are not copied.
  template <Storable T>
  [[nodiscard]] NdSpan<T> raw(const std::vector<std::size_t>& shape) const {
    const std::string_view stored = bytes();
    return detail::located(source_, [&] {
      const std::size_t needed = detail::element_count(shape) * sizeof(T);
      if (stored.size() != needed) {
        detail::fail("expected ", needed, " bytes for ", dtype_of<T>().name(), ' ', detail::shape_text(shape),
                     ", found ", stored.size());
      }
      if constexpr (sizeof(T) == 1) {
        return NdSpan<T>{{source_.record.storage(), reinterpret_cast<const T*>(stored.data())},
                         Extents{shape}};
      } else {
        const auto aligned = detail::allocate_shared_values<T>(needed / sizeof(T));
        const auto out = detail::chars_of(aligned.get(), needed / sizeof(T));
        stored.copy(out.data(), out.size());
        if (std::endian::native != std::endian::little) detail::reverse_byte_order(out, sizeof(T));
        return NdSpan<T>{aligned, Extents{shape}};
      }
    });
  }

 private:
  template <class Visit>
  void each_list(Visit visit) const {
    detail::each_part(lists_, static_cast<std::uint32_t>(kind_), visit);
  }

  template <class Visit>
  void each_string(Visit visit) const;

  template <class Visit>
  void each_number(Visit visit) const {
    if (kind_ == FeatureKind::bytes) detail::fail("expected numbers, found bytes");
    each_list([&](std::string_view list) { detail::each_number(list, kind_, visit); });
  }

  detail::FeatureSource source_;
  std::string_view lists_;
  FeatureKind kind_ = FeatureKind::none;
};

template <Storable T>
void Feature::copy_to(std::span<T> out) const {
  detail::located(source_, [&] {
    std::size_t count = 0;
    each_number([&](auto value) {
      const T converted = detail::convert_exactly<T>(value, count);
      if (count < out.size()) out[count] = converted;
      ++count;
    });
    if (count != out.size()) detail::fail("expected ", out.size(), " values, found ", count);
  });
}

#if defined(TENON_PRECOMPILED)
extern template void Feature::copy_to(std::span<float>) const;
extern template void Feature::copy_to(std::span<std::uint8_t>) const;
extern template void Feature::copy_to(std::span<std::int32_t>) const;
extern template void Feature::copy_to(std::span<std::int64_t>) const;
#endif

/// A `Feature` for each step of a sequence.
class FeatureList {
 public:
  TENON_LAZY_ENTRY explicit FeatureList(const detail::FeatureSource& source);

  [[nodiscard]] auto begin() const { return steps_.begin(); }
  [[nodiscard]] auto end() const { return steps_.end(); }
  [[nodiscard]] std::size_t size() const { return steps_.size(); }
  [[nodiscard]] Feature operator[](std::size_t step) const { return steps_.at(step); }

  /// The numbers as (steps, values). Every step must have as many as the first.
  template <Storable T>
  [[nodiscard]] xt::xarray<T> as() const {
    const std::size_t width = steps_.empty() ? 0 : steps_.front().size();
    for (std::size_t step = 0; step < size(); ++step) {
      if (const std::size_t found = steps_[step].size(); found != width) {
        detail::fail(source_(), ": expected ", width, " values in every step, found ", found, " in step ",
                     step);
      }
    }
    auto array = detail::allocate_array<T>({size(), width});
    for (std::size_t step = 0; step < size(); ++step)
      steps_[step].copy_to(std::span{array.data() + (step * width), width});
    return array;
  }

 private:
  detail::FeatureSource source_;
  std::vector<Feature> steps_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/records/feature.ipp"
#endif
