#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/image/normalize.hpp"

namespace tenon {
namespace detail {

using Histogram = std::array<std::size_t, 256>;

/// Turns the count of each level into the level that replaces it.
TENON_LAZY void equalize(Histogram& levels) {
  std::partial_sum(levels.begin(), levels.end(), levels.begin());
  const std::size_t darkest = *std::upper_bound(levels.begin(), levels.end(), std::size_t{0});
  const std::size_t others = levels.back() - darkest;
  if (others == 0) return std::iota(levels.begin(), levels.end(), std::size_t{0});
  for (std::size_t& level : levels)
    level = (((std::max(level, darkest) - darkest) * 255) + (others / 2)) / others;
}

}  // namespace detail

TENON_LAZY_ENTRY Image equalize_histogram(Image image) {
  detail::with_channel_count(detail::ImageShape::of(image.shape()).channels, [&](auto channels) {
    std::vector<detail::Histogram> histograms(channels);
    const auto each_value = [channels, levels = histograms.data(), &image](auto visit) {
      for (std::uint8_t *pixel = image.data(), *end = pixel + image.size(); pixel != end; pixel += channels) {
        for (std::size_t c = 0; c < channels; ++c) visit(pixel[c], levels[c][pixel[c]]);
      }
    };
    each_value([](std::uint8_t /*value*/, std::size_t& count) { ++count; });
    for (detail::Histogram& histogram : histograms) detail::equalize(histogram);
    each_value([](std::uint8_t& value, std::size_t level) { value = static_cast<std::uint8_t>(level); });
  });
  return image;
}

#if defined(TENON_PRECOMPILED)
template std::vector<float> channel_means<std::uint8_t>(const xt::xarray<std::uint8_t>&);
template xt::xarray<float> subtract_mean<std::uint8_t>(const xt::xarray<std::uint8_t>&,
                                                       const std::vector<float>&);
template std::vector<float> channel_means<float>(const xt::xarray<float>&);
template xt::xarray<float> subtract_mean<float>(const xt::xarray<float>&, const std::vector<float>&);
#endif

}  // namespace tenon
