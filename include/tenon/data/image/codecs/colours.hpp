#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/codec.hpp"
#include "tenon/data/image/image.hpp"

// From the samples that a file stores to the colours or classes that they stand for.

namespace tenon::detail {

/// Adds or drops colour and alpha. Grey is the luma of ITU-R BT.601.
template <PixelValue T>
xt::xarray<T> with_channels(xt::xarray<T> image, std::size_t wanted) {
  const auto [size, channels] = ImageShape::of(image.shape());
  if (wanted == channels) return image;
  auto result = allocate_array<T>({size.height, size.width, wanted});
  const std::size_t colour_step = channels >= 3 ? 1 : 0;
  const T* in = image.data();
  for (T *out = result.data(), *end = out + result.size(); out != end; in += channels, out += wanted) {
    if (wanted >= 3) {
      for (std::size_t c = 0; c < 3; ++c) out[c] = in[c * colour_step];
    } else {
      out[0] = static_cast<T>(
          ((299U * in[0]) + (587U * in[colour_step]) + (114U * in[2 * colour_step]) + 500) / 1000);
    }
    if (wanted % 2 == 0)
      out[wanted - 1] = channels % 2 == 0 ? in[channels - 1] : std::numeric_limits<T>::max();
  }
  return result;
}

/// Stretches samples of `bits` bits over the range of `T`, or keeps their upper byte.
template <PixelValue T, PixelValue Stored>
xt::xarray<T> with_depth(xt::xarray<Stored> samples, unsigned bits) {
  if constexpr (std::same_as<T, Stored>) {
    if (bits == 8 * sizeof(T)) return samples;
  }
  auto result = allocate_like<T>(samples, ImageShape::of(samples.shape()).size);
  const unsigned factor = std::numeric_limits<T>::max() / ((1U << bits) - 1);
  std::transform(samples.data(), samples.data() + samples.size(), result.data(), [=](Stored sample) {
    return static_cast<T>(sizeof(Stored) > sizeof(T) ? sample >> 8U : sample * factor);
  });
  return result;
}

/// Whether each index stands for its own level of grey, which is how BMP and GIF store a grey image.
TENON_LAZY bool is_grey_ramp(const std::vector<Rgba>& palette) {
  std::uint8_t level = 0;
  for (const Rgba& colour : palette) {
    if (colour != Rgba{level, level, level, 255}) return false;
    ++level;
  }
  return true;
}

TENON_LAZY Image look_up_colours(const Image& indices, const std::vector<Rgba>& palette, bool alpha) {
  const Resolution size = ImageShape::of(indices.shape()).size;
  Image image = allocate_array<std::uint8_t>({size.height, size.width, alpha ? 4U : 3U});
  const auto copy = [in = indices.data(), count = indices.size(), colours = palette.data(),
                     out = image.data()](std::size_t channels) {
    for (std::size_t i = 0; i < count; ++i) std::memcpy(out + (i * channels), &colours[in[i]], channels);
  };
  alpha ? copy(4) : copy(3);
  return image;
}

/// `samples` are grey or RGB. Their pixels of the header's transparent colour get an alpha of 0.
template <PixelValue T, PixelValue Stored>
xt::xarray<T> with_keyed_alpha(const xt::xarray<Stored>& samples, const ImageHeader& header) {
  const std::size_t channels = header.channels;
  auto image = with_channels(with_depth<T>(samples, header.bits), channels + 1);
  for (std::size_t pixel = 0; pixel < samples.size() / channels; ++pixel) {
    const Stored* const colour = samples.data() + (pixel * channels);
    if (std::equal(colour, colour + channels, header.transparent_colour->begin()))
      image.data()[(pixel * (channels + 1)) + channels] = 0;
  }
  return image;
}

template <PixelValue T, PixelValue Stored>
xt::xarray<T> colours_of(xt::xarray<Stored> samples, const ImageHeader& header, Channels channels) {
  const auto wanted = static_cast<std::size_t>(channels);
  const bool keeps_alpha = wanted % 2 == 0;
  const auto as_wanted = [&](xt::xarray<T> image) {
    if (channels == Channels::as_stored) return image;
    return with_channels(std::move(image), wanted);
  };
  if constexpr (sizeof(Stored) == 1) {
    if (!header.palette.empty()) {
      if (!is_grey_ramp(header.palette))
        samples = look_up_colours(samples, header.palette, keeps_alpha && header.palette_has_alpha);
      return as_wanted(with_depth<T>(std::move(samples), 8));
    }
  }
  if (header.transparent_colour && keeps_alpha) return as_wanted(with_keyed_alpha<T>(samples, header));
  return as_wanted(with_depth<T>(std::move(samples), header.bits));
}

/// A palette's indices, or grey levels that are not rescaled.
template <PixelValue Stored>
xt::xarray<std::uint16_t> classes_of(const xt::xarray<Stored>& samples) {
  const auto [size, channels] = ImageShape::of(samples.shape());
  auto classes = allocate_array<std::uint16_t>({size.height, size.width});
  if (channels == 1) {
    std::copy_n(samples.data(), samples.size(), classes.data());
    return classes;
  }
  for (std::size_t pixel = 0; pixel < classes.size(); ++pixel) {
    const Stored* const colour = samples.data() + (pixel * channels);
    if (channels >= 3 && (colour[1] != colour[0] || colour[2] != colour[0])) {
      fail("expected a mask of class numbers, found the colour (", +colour[0], ", ", +colour[1], ", ",
           +colour[2], ") at row ", pixel / size.width, ", column ", pixel % size.width,
           "; save masks as grey or palette images");
    }
    classes.data()[pixel] = colour[0];
  }
  return classes;
}

}  // namespace tenon::detail
