#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/augment/intensity.hpp"
#include "tenon/data/augment/raster.hpp"
#include "tenon/data/channels.hpp"

namespace tenon {
namespace detail {

inline void scale_and_shift(NdBuffer<float>& image, float scale, float offset) {
  for (float& value : image) value = value * scale + offset;
}

/// Single precision is enough for the sum of one column.
template <class Term>
std::vector<double> channel_means(const NdBuffer<float>& image, Term term) {
  const Raster size{image.shape()};
  return channel_means<float>(image.data(), size.height, size.width, size.channels, term);
}

template <class Term>
double image_mean(const NdBuffer<float>& image, Term term) {
  const std::vector<double> means = channel_means(image, term);
  return std::accumulate(means.begin(), means.end(), 0.0) / static_cast<double>(means.size());
}

}  // namespace detail

TENON_LAZY_ENTRY void Rescale::operator()(NdBuffer<float>& image, Random /*random*/) const {
  detail::scale_and_shift(image, scale, offset);
}

TENON_LAZY_ENTRY void RandomBrightness::operator()(NdBuffer<float>& image, Random random) const {
  if (!(max_delta >= 0)) detail::fail("RandomBrightness: max_delta must be 0 or more, but it is ", max_delta);
  detail::scale_and_shift(image, 1, detail::uniform_between(random, -max_delta, max_delta));
}

TENON_LAZY_ENTRY void RandomContrast::operator()(NdBuffer<float>& image, Random random) const {
  if (!(lower >= 0 && lower <= upper)) {
    detail::fail("RandomContrast: expected 0 <= lower <= upper, but they are ", lower, " and ", upper);
  }
  const float factor = detail::uniform_between(random, lower, upper);
  std::vector<float> offsets;
  for (const double mean : detail::channel_means(image, std::identity{}))
    offsets.push_back(static_cast<float>(mean * (1.0 - factor)));
  detail::scale_and_shift_channels(image.data(), image.size(), factor, offsets, image.data());
}

TENON_LAZY_ENTRY void Standardize::operator()(NdBuffer<float>& image, Random /*random*/) const {
  const auto mean = static_cast<float>(detail::image_mean(image, std::identity{}));
  const double variance =
      detail::image_mean(image, [=](float value) { return (value - mean) * (value - mean); });
  const auto scale =
      static_cast<float>(1 / std::sqrt(std::max(variance, 1 / static_cast<double>(image.size()))));
  for (float& value : image) value = (value - mean) * scale;
}

}  // namespace tenon
