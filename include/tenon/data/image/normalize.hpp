#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/data/channels.hpp"
#include "tenon/data/image/image.hpp"

namespace tenon {

/// Spreads each channel's levels evenly over 0 to 255, by its cumulative histogram. A flat channel is kept.
TENON_LAZY_ENTRY Image equalize_histogram(Image image);

/// The mean of each channel of one image.
template <Storable T>
std::vector<float> channel_means(const xt::xarray<T>& image) {
  const auto [size, channels] = detail::ImageShape::of(image.shape());
  const std::vector<double> means =
      detail::channel_means<double>(image.data(), size.height, size.width, channels);
  return {means.begin(), means.end()};
}

/// Subtracts one mean from each channel.
template <Storable T>
xt::xarray<float> subtract_mean(const xt::xarray<T>& image, const std::vector<float>& means) {
  const std::size_t channels = detail::ImageShape::of(image.shape()).channels;
  if (means.size() != channels)
    detail::fail("subtract_mean: expected ", channels, " means, one for each channel, found ", means.size());
  auto result = xt::xarray<float>::from_shape(image.shape());
  std::vector<float> offsets = means;
  for (float& offset : offsets) offset = -offset;
  detail::scale_and_shift_channels(image.data(), image.size(), 1, offsets, result.data());
  return result;
}

#if defined(TENON_PRECOMPILED)
extern template std::vector<float> channel_means<std::uint8_t>(const xt::xarray<std::uint8_t>&);
extern template xt::xarray<float> subtract_mean<std::uint8_t>(const xt::xarray<std::uint8_t>&,
                                                              const std::vector<float>&);
extern template std::vector<float> channel_means<float>(const xt::xarray<float>&);
extern template xt::xarray<float> subtract_mean<float>(const xt::xarray<float>&, const std::vector<float>&);
#endif

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/image/normalize.ipp"
#endif
