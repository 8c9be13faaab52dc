#pragma once

#include "tenon/model/staging.hpp"

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tenon/core/error.hpp"

namespace tenon::detail {

[[gnu::noinline]] TENON_COMPILED SampleCount count_samples(const ArrayReader& array, const SampleShape& shape,
                                                           SampleName name) {
  if (array.shape) {
    const Index rank = std::ssize(shape.extents);
    for (Index wanted = rank; wanted >= rank - Index{shape.channels == 1}; --wanted) {
      const Index extra = std::ssize(*array.shape) - wanted;
      bool same = extra == 0 || extra == 1;
      for (Index axis = 0; same && axis < wanted; ++axis)
        same = std::cmp_equal((*array.shape)[extra + axis], shape.extents[axis]);
      const Index samples = extra == 1 ? static_cast<Index>((*array.shape)[0]) : 1;
      if (same && array.size == samples * shape.size) return {samples, extra == 1};
    }
  } else if (array.size == shape.size) {
    return {1, false};
  } else if (array.size % shape.size == 0) {
    return {array.size / shape.size, true};
  }
  fail(name(0), ": expected an input of shape ", shape_text(shape.extents),
       ", or a batch of them, but found ", found_text(array));
}

TENON_COMPILED Index count_samples(const ArrayReader& array, const SampleShape& shape, const char* caller) {
  return count_samples(array, shape, [caller](Index /*n*/) { return std::string{caller}; }).samples;
}

[[gnu::noinline]] TENON_COMPILED bool holds(const ArrayReader& array, const SampleShape& shape,
                                            Index samples) {
  if (array.size != samples * shape.size) return false;
  if (!array.shape) return true;
  const std::size_t* found = array.shape->begin();
  for (Index axis = -1; axis < std::ssize(shape.extents); ++axis) {
    const Index wanted = axis < 0 ? samples : shape.extents[axis];
    if (wanted == 1) continue;
    while (found != array.shape->end() && *found == 1) ++found;
    if (found == array.shape->end() || !std::cmp_equal(*found++, wanted)) return false;
  }
  return true;
}

TENON_COLD TENON_COMPILED std::string found_text(const ArrayReader& array) {
  if (array.shape) return text("shape ", shape_text(*array.shape));
  return text(array.size, array.size == 1 ? " value" : " values");
}

TENON_COLD TENON_COMPILED std::string index_text(const SampleShape& shape, Index n) {
  return shape_text(Extents{shape.extents}.index_of(static_cast<std::size_t>(n)));
}

TENON_COLD TENON_COMPILED std::string numbered_sample(Index n) { return text("sample ", n); }

/// Whether `is_sound(share, first)` for every share of the values, on the engine's threads.
bool in_all_shares(const EngineBase& engine, Scalars values, const auto& is_sound) {
  constexpr Index too_few_to_share = 1024;
  if (values.size() <= too_few_to_share) return is_sound(values, 0);
  std::atomic<bool> all = true;
  engine.share_out(values.size(), [&](Index first, Index end) {
    if (!is_sound(values.slice(first, end - first), first)) all = false;
  });
  return all;
}

[[gnu::noinline]] TENON_COMPILED void stage_values(const EngineBase& engine, const SampleRun& from,
                                                   Scalars out, const char* role) {
  const auto read = [&](Scalars share, Index first) {
    return from.array.read(from.first * from.shape.size + first, share);
  };
  if (from.array.contiguous ? in_all_shares(engine, out, read) : read(out, 0)) return;
  const Index bad = out.first_non_finite();
  fail(from.name(from.first + bad / from.shape.size), ": the ", role, " is ",
       std::isnan(out[bad]) ? "NaN" : "infinite", " at index ",
       index_text(from.shape, bad % from.shape.size));
}

[[gnu::noinline]] TENON_COMPILED void stage_inputs(const EngineBase& engine, const SampleRun& from,
                                                   Scalars out, Index vocabulary) {
  stage_values(engine, from, out, "input");
  for (Index i = 0; vocabulary > 0 && i < out.size(); ++i) {
    const double token = out[i];
    if (token >= 0 && token < static_cast<double>(vocabulary) && token == static_cast<std::int32_t>(token))
      continue;
    fail(from.name(from.first + i / from.shape.size), ": the input at index ",
         index_text(from.shape, i % from.shape.size), " is ", token,
         ", but the Embedding takes whole numbers from 0 to ", vocabulary - 1);
  }
}

[[gnu::noinline]] TENON_COMPILED void check_outputs(const EngineBase& engine, Scalars outputs,
                                                    const SampleShape& shape, Index first,
                                                    const char* advice) {
  const auto finite = [](Scalars share, Index /*first*/) { return share.first_non_finite() == share.size(); };
  if (in_all_shares(engine, outputs, finite)) return;
  const Index bad = outputs.first_non_finite();
  fail(numbered_sample(first + bad / shape.size), ": the output is ",
       std::isnan(outputs[bad]) ? "NaN" : "infinite", " at index ", index_text(shape, bad % shape.size),
       ". The inputs are finite, so the network has overflowed: scale them, or replace values that mean no "
       "data",
       advice);
}

}  // namespace tenon::detail
