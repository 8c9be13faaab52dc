#pragma once

#include "tenon/core/run/checkpoint.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/system/machine.hpp"

namespace tenon {

TENON_LAZY_ENTRY TENON_COLD Checkpoint Checkpoint::copy() const {
  return detail::within_memory("A copy of the checkpoint", size_bytes(), [this] {
    Checkpoint owned = *this;
    for (auto& [name, array] : owned.arrays) array = SavedArray::of(array.dtype, array.shape, array.bytes());
    return owned;
  });
}

TENON_COLD TENON_COMPILED std::size_t Checkpoint::size_bytes() const {
  std::size_t total = 0;
  for (const auto& [name, array] : arrays) total += array.size_bytes();
  return total;
}

TENON_COLD TENON_COMPILED SavedArray Checkpoint::operator[](const std::string& name) const {
  const auto found = arrays.find(name);
  if (found == arrays.end()) detail::fail(origin, ": it has no array '", name, "'");
  return found->second;
}

TENON_COLD TENON_COMPILED Keeper::Keeper(Checkpoint* into, const Checkpoint& from, std::string_view part,
                                         bool required)
    : into_{into}, from_{from}, prefix_{detail::text(root, part, '/')}, required_{required} {}

TENON_LAZY_ENTRY TENON_COLD void Keeper::operator()(std::string_view name, std::string& text) const {
  exchange(name, dtype_of<std::uint8_t>(), text.data(), text.size(), [&](std::size_t count) -> void* {
    text.resize(count);
    return text.data();
  });
}

TENON_LAZY_ENTRY TENON_COLD void Keeper::operator()(std::string_view name, Checkpoint& nested) const {
  const std::string folder = detail::text(prefix_, name, '/');
  if (saves()) {
    for (const auto& [key, array] : nested.arrays) into_->arrays[folder + key] = array;
    return;
  }
  nested = {.arrays = {}, .origin = from_.origin};
  for (const auto& [key, array] : from_.arrays) {
    if (key.starts_with(folder)) nested.arrays[key.substr(folder.size())] = array;
  }
}

TENON_LAZY_ENTRY TENON_COLD void Keeper::exchange(std::string_view name, DType dtype, void* values,
                                                  std::size_t count, Resize resize) const {
  const std::string key = detail::text(prefix_, name);
  const std::size_t rank = resize ? 1 : 0;
  if (saves()) {
    if (into_->arrays.contains(key)) detail::fail("the name '", key, "' is kept twice");
    const auto* first = static_cast<const char*>(values);
    into_->arrays[key] =
        SavedArray::of(dtype, std::vector<std::size_t>(rank, count), {first, first + count * dtype.bytes});
    return;
  }
  if (!required_ && !from_.arrays.contains(key)) return;
  const SavedArray array = from_[key];
  if (array.dtype != dtype || array.shape.size() != rank) {
    detail::fail(from_.origin, ": expected '", key, "' to be ", resize ? "a list of " : "one ", dtype.name(),
                 ", found ", array.dtype.name(), " of shape ", detail::shape_text(array.shape));
  }
  const std::string bytes = array.bytes();
  bytes.copy(static_cast<char*>(resize ? resize(array.size()) : values), bytes.size());
}

}  // namespace tenon
