#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/saved_array.hpp"
#include "tenon/core/system/machine.hpp"

namespace tenon {

/// The state of a run as named arrays, which belong to no backend. One that comes from a trainer still reads
/// from the device: write it, or take a `copy`, before the next step. Reading it later throws.
struct Checkpoint {
  std::map<std::string, SavedArray> arrays;
  /// Its file, for messages.
  std::string origin = "the checkpoint";

  /// The same, with all of its values in host memory.
  [[nodiscard]] TENON_COLD Checkpoint copy() const {
    return detail::within_memory("A copy of the checkpoint", size_bytes(), [this] {
      Checkpoint owned = *this;
      for (auto& [name, array] : owned.arrays)
        array = SavedArray::of(array.dtype, array.shape, array.bytes());
      return owned;
    });
  }

  [[nodiscard]] std::size_t size_bytes() const {
    std::size_t total = 0;
    for (const auto& [name, array] : arrays) total += array.size_bytes();
    return total;
  }

  [[nodiscard]] TENON_COLD SavedArray operator[](const std::string& name) const {
    const auto found = arrays.find(name);
    if (found == arrays.end()) detail::fail(origin, ": it has no array '", name, "'");
    return found->second;
  }
};

/// Carries values into a checkpoint or back out of it, so that one list of `keep("name", value)` calls serves
/// both ways. A value is a number, a bool, a std::string or a std::vector of numbers.
class Keeper {
 public:
  /// Everything but the weights has a name that starts with this.
  static constexpr std::string_view root = "checkpoint/";

  TENON_COLD static Keeper saving(Checkpoint& into, std::string_view part) {
    return {&into, into, part, true};
  }
  /// Unless it is `required`, a value that the checkpoint lacks stays as it is.
  TENON_COLD static Keeper restoring(const Checkpoint& from, std::string_view part, bool required = true) {
    return {nullptr, from, part, required};
  }

  [[nodiscard]] bool saves() const { return into_ != nullptr; }

  template <Storable T>
  TENON_COLD void operator()(std::string_view name, T& value) const {
    if (const auto found = exchange(name, dtype_of<T>(), &value, std::nullopt)) {
      std::memcpy(&value, found->data(), sizeof value);
    }
  }

  template <Storable T>
  TENON_COLD void operator()(std::string_view name, std::vector<T>& values) const {
    if (const auto found = exchange(name, dtype_of<T>(), values.data(), values.size())) {
      values = std::vector<T>(found->size() / sizeof(T));
      found->copy(reinterpret_cast<char*>(values.data()), found->size());
    }
  }

  TENON_COLD void operator()(std::string_view name, std::string& text) const {
    if (auto found = exchange(name, dtype_of<std::uint8_t>(), text.data(), text.size())) text = *found;
  }

  /// Arrays of any shape, such as a copy of the weights. Restored ones still read from the checkpoint.
  TENON_COLD void operator()(std::string_view name, Checkpoint& nested) const {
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

 private:
  TENON_COLD Keeper(Checkpoint* into, const Checkpoint& from, std::string_view part, bool required)
      : into_{into}, from_{from}, prefix_{detail::text(root, part, '/')}, required_{required} {}

  /// Saves the values, or gives the bytes to restore. A single number has no `count`.
  TENON_COLD std::optional<std::string> exchange(std::string_view name, DType dtype, const void* values,
                                                 std::optional<std::size_t> count) const {
    const std::string key = detail::text(prefix_, name);
    if (saves()) {
      if (into_->arrays.contains(key)) detail::fail("the name '", key, "' is kept twice");
      const auto* first = static_cast<const char*>(values);
      into_->arrays[key] = SavedArray::of(dtype, std::vector<std::size_t>(count ? 1 : 0, count.value_or(1)),
                                          {first, first + count.value_or(1) * dtype.bytes});
      return std::nullopt;
    }
    if (!required_ && !from_.arrays.contains(key)) return std::nullopt;
    const SavedArray array = from_[key];
    if (array.dtype != dtype || array.shape.size() != (count ? 1U : 0U)) {
      detail::fail(from_.origin, ": expected '", key, "' to be ", count ? "a list of " : "one ", dtype.name(),
                   ", found ", array.dtype.name(), " of shape ", detail::shape_text(array.shape));
    }
    return array.bytes();
  }

  Checkpoint* into_;
  const Checkpoint& from_;
  std::string prefix_;
  bool required_;
};

}  // namespace tenon
