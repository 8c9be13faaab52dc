#pragma once

#include "tenon/core/config.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/arrays.hpp"

// Steps that change values. As in tf.image, none of them clips.

namespace tenon {

/// Multiplies each value by `scale`, then adds `offset`.
struct Rescale {
  float scale = 1;
  float offset = 0;

  TENON_LAZY_ENTRY void operator()(NdBuffer<float>& image, Random random = {}) const;
};

/// Adds one offset from [-max_delta, max_delta) to every value.
struct RandomBrightness {
  float max_delta = 0;

  TENON_LAZY_ENTRY void operator()(NdBuffer<float>& image, Random random) const;
};

/// Scales each channel about its own mean, by one factor from [lower, upper).
struct RandomContrast {
  float lower = 1;
  float upper = 1;

  TENON_LAZY_ENTRY void operator()(NdBuffer<float>& image, Random random) const;
};

/// Gives each image a mean of 0 and a deviation of 1. It divides by no less than 1 / sqrt(values).
struct Standardize {
  TENON_LAZY_ENTRY void operator()(NdBuffer<float>& image, Random random = {}) const;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/augment/intensity.ipp"
#endif
