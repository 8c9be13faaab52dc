#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/core/saved_array.hpp"

namespace tenon::detail {

/// A float or double tensor in a backend's memory, without the backend's type.
struct DeviceTensor {
  std::string name;
  DType dtype;
  std::vector<std::size_t> shape;
  std::byte* memory;
  std::function<void(void* to, const void* from, std::size_t bytes)> copy;
  /// An optimizer's running square may overflow while its weight stays sound.
  bool must_be_finite = true;

  /// It reads from the device when it is opened.
  TENON_LAZY [[nodiscard]] TENON_COLD SavedArray saved() const {
    return SavedArray::fetched(dtype, shape,
                               [from = memory, copy = copy](std::size_t offset, std::span<char> out) {
                                 copy(out.data(), from + offset, out.size());
                               });
  }

  /// Reads `source` through, and throws unless it could fill this tensor.
  TENON_COLD void check(const SavedArray& source) const {
    if (source.dtype.kind != 'f' || source.dtype.bytes < sizeof(float))
      fail("the weight ", name, " must hold floats, not ", source.dtype.name());
    if (source.shape != shape)
      fail("the weight ", name, " must have shape ", shape_text(shape), ", not ", shape_text(source.shape));
    if (const auto bad = source.first_non_finite(dtype); bad && must_be_finite)
      fail("the weight ", name, " holds ", *bad, ", which is not finite");
  }

  TENON_COLD void fill(const SavedArray& source) const {
    source.each_chunk(dtype, [this](std::size_t first, Scalars values) {
      copy(memory + first * dtype.bytes, values.data(), values.size_bytes());
    });
  }
};

/// Fills each tensor from the source of its name, or changes none. Holding the sources in between would take
/// a second copy of the weights, so each is read twice: once to check it, and once to use it.
TENON_LAZY TENON_COLD void replace(const std::vector<DeviceTensor>& tensors, const SavedArrays& sources) {
  std::map<std::string_view, const SavedArray*> unclaimed;
  for (const auto& [name, array] : sources) {
    if (!unclaimed.emplace(name, &array).second) fail("the weight ", name, " is given twice");
  }
  std::vector<const SavedArray*> matched;
  for (const DeviceTensor& tensor : tensors) {
    const auto found = unclaimed.extract(tensor.name);
    if (!found) fail("the weight ", tensor.name, ", of shape ", shape_text(tensor.shape), ", is missing");
    tensor.check(*found.mapped());
    matched.push_back(found.mapped());
  }
  if (!unclaimed.empty()) fail("the model has no weight called ", unclaimed.begin()->first);
  try {
    for (std::size_t i = 0; i < tensors.size(); ++i) tensors[i].fill(*matched[i]);
  } catch (const Error& error) {
    fail(error.what(), ". It was whole a moment ago, and some weights have been replaced: load them again");
  }
}

}  // namespace tenon::detail
