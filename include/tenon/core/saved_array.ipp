#pragma once

#include "tenon/core/saved_array.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/error.hpp"

namespace tenon {

TENON_COLD TENON_COMPILED SavedArray SavedArray::at(DType dtype, const std::vector<std::size_t>& shape,
                                                    const std::shared_ptr<const char>& values) {
  return fetched(dtype, shape, [values](std::size_t offset, std::span<char> out) {
    std::char_traits<char>::copy(out.data(), values.get() + offset, out.size());
  });
}

TENON_COLD TENON_COMPILED SavedArray SavedArray::of(DType dtype, const std::vector<std::size_t>& shape,
                                                    std::string values) {
  const auto owned = std::make_shared<const std::string>(std::move(values));
  return at(dtype, shape, {owned, owned->data()});
}

TENON_COLD TENON_COMPILED std::size_t SavedArray::size() const {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

TENON_COLD TENON_COMPILED std::string SavedArray::bytes() const {
  std::string all(size_bytes(), '\0');
  open()(all);
  return all;
}

TENON_COLD TENON_COMPILED void SavedArray::each_chunk(
    DType as, detail::FunctionRef<void(std::size_t, detail::Scalars)> visit) const {
  const Reader read = open();
  const auto total = static_cast<Index>(size());
  const detail::ScalarArray values{std::min(total, static_cast<Index>(chunk_bytes / as.bytes)), as.bytes};
  const detail::ScalarArray stored{dtype == as ? 0 : values.size(), dtype.bytes};
  for (Index first = 0; first < total; first += values.size()) {
    const detail::Scalars chunk = values.slice(0, std::min(values.size(), total - first));
    const detail::Scalars raw = dtype == as ? chunk : stored.slice(0, chunk.size());
    read({raw.as<char>(), raw.size_bytes()});
    for (Index i = 0; i < std::min(stored.size(), chunk.size()); ++i) chunk.set(i, raw[i]);
    visit(static_cast<std::size_t>(first), chunk);
  }
}

TENON_COLD TENON_COMPILED std::optional<double> SavedArray::first_non_finite(DType as) const {
  std::optional<double> found;
  each_chunk(as, [&](std::size_t /*first*/, detail::Scalars values) {
    if (const Index bad = values.first_non_finite(); !found && bad < values.size()) found = values[bad];
  });
  return found;
}

namespace detail {

template <class T>
TENON_COLD SavedArrays view_each(const Weights<T>& weights) {
  SavedArrays arrays;
  for (const auto& [name, shape, values] : weights) {
    const SavedArray array = SavedArray::at(
        dtype_of<T>(), shape, {std::shared_ptr<const char>{}, reinterpret_cast<const char*>(values.data())});
    if (values.size() != array.size())
      fail("the weight ", name, " must have ", array.size(), " values, not ", values.size());
    arrays.emplace_back(name, array);
  }
  return arrays;
}

TENON_LAZY_ENTRY SavedArrays viewed(const Weights<float>& weights) { return view_each(weights); }
TENON_LAZY_ENTRY SavedArrays viewed(const Weights<double>& weights) { return view_each(weights); }

}  // namespace detail
}  // namespace tenon
