#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/saved_array.hpp"

namespace tenon {

/// The state of a run as named arrays, which belong to no backend. One that comes from a trainer still reads
/// from the device: write it, or take a `copy`, before the next step. Reading it later throws.
struct Checkpoint {
  std::map<std::string, SavedArray> arrays;
  /// Its file, for messages.
  std::string origin = "the checkpoint";

  /// The same, with all of its values in host memory.
  TENON_LAZY_ENTRY [[nodiscard]] Checkpoint copy() const;
  [[nodiscard]] std::size_t size_bytes() const;
  [[nodiscard]] SavedArray operator[](const std::string& name) const;
};

/// Carries values into a checkpoint or back out of it, so that one list of `keep("name", value)` calls serves
/// both ways. A value is a number, a bool, a std::string or a std::vector of numbers.
class Keeper {
 public:
  /// Everything but the weights has a name that starts with this.
  static constexpr std::string_view root = "checkpoint/";

  static Keeper saving(Checkpoint& into, std::string_view part) { return {&into, into, part, true}; }
  /// Unless it is `required`, a value that the checkpoint lacks stays as it is.
  static Keeper restoring(const Checkpoint& from, std::string_view part, bool required = true) {
    return {nullptr, from, part, required};
  }

  [[nodiscard]] bool saves() const { return into_ != nullptr; }

  template <Storable T>
  void operator()(std::string_view name, T& value) const {
    exchange(name, dtype_of<T>(), &value, 1, {});
  }

  template <Storable T>
  TENON_COLD void operator()(std::string_view name, std::vector<T>& values) const {
    exchange(name, dtype_of<T>(), values.data(), values.size(), [&](std::size_t count) -> void* {
      values = std::vector<T>(count);
      return values.data();
    });
  }

  TENON_LAZY_ENTRY void operator()(std::string_view name, std::string& text) const;
  /// Arrays of any shape, such as a copy of the weights. Restored ones still read from the checkpoint.
  TENON_LAZY_ENTRY void operator()(std::string_view name, Checkpoint& nested) const;

 private:
  /// Makes room in a list for this many values. A single number has none.
  using Resize = detail::FunctionRef<void*(std::size_t count)>;

  Keeper(Checkpoint* into, const Checkpoint& from, std::string_view part, bool required);
  TENON_LAZY_ENTRY void exchange(std::string_view name, DType dtype, void* values, std::size_t count,
                                 Resize resize) const;

  Checkpoint* into_;
  const Checkpoint& from_;
  std::string prefix_;
  bool required_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/core/run/checkpoint.ipp"
#endif
