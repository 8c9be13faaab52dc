#pragma once

#include <span>
#include <string>

#include "tenon/backend/base.hpp"
#include "tenon/core/function_ref.hpp"
#include "tenon/model/host_array.hpp"

// Users' values are checked as they are copied in, so bad data is refused before any kernel sees it.

namespace tenon::detail {

/// A Shape as a value.
struct SampleShape {
  template <int... Dimensions>
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for the Shape.
  constexpr SampleShape(Shape<Dimensions...> shape)
      : extents{Shape<Dimensions...>::extents}, size{shape.size}, channels{shape.channels} {}

  std::span<const int> extents;
  Index size;
  int channels;
};

/// Names an array's n-th sample. It is called only to report an error.
using SampleName = FunctionRef<std::string(Index n)>;

struct SampleCount {
  Index samples = 0;
  /// There is a leading axis, even if its length is 1.
  bool batch = false;
};

/// Whether `array` is one input or a batch of them. A last extent of 1 may be left out, as it is in grey
/// images.
SampleCount count_samples(const ArrayReader& array, const SampleShape& shape, SampleName name);
/// The same, for the function that `caller` names.
Index count_samples(const ArrayReader& array, const SampleShape& shape, const char* caller);

/// Whether `array` holds this many samples. Extents of 1 do not matter.
bool holds(const ArrayReader& array, const SampleShape& shape, Index samples);

/// "shape (28, 28)", or "784 values".
std::string found_text(const ArrayReader& array);
/// "(3, 17, 0)": where a sample's n-th value is.
std::string index_text(const SampleShape& shape, Index n);

/// Some consecutive samples of an array.
struct SampleRun {
  const ArrayReader& array;
  const SampleShape& shape;
  Index first;
  const SampleName& name;
};

/// Fills `out`. `role` is what errors call the values.
void stage_values(const EngineBase& engine, const SampleRun& from, Scalars out, const char* role);
/// With a `vocabulary`, the inputs are token numbers, which must be whole and below it.
void stage_inputs(const EngineBase& engine, const SampleRun& from, Scalars out, Index vocabulary);

/// `first` numbers the first of the samples, and `advice` ends the message.
void check_outputs(const EngineBase& engine, Scalars outputs, const SampleShape& shape, Index first,
                   const char* advice);

/// "sample 17"
std::string numbered_sample(Index n);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/model/staging.ipp"
#endif
