#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/encoded.hpp"
#include "tenon/data/image/image_pair.hpp"
#include "tenon/data/image/orientation.hpp"

namespace tenon {
namespace detail {

// Labelling tools differ in which view they show, and write no EXIF. Only a quarter turn of an image that
// is not square leaves a trace, in the mask's shape.
TENON_LAZY int mask_orientation(const ImagePair& pair, const ImageHeader& of_image,
                                const ImageHeader& of_mask) {
  const auto& [image, mask, mask_drawn_on] = pair;
  if (of_mask.orientation != 1 || of_image.orientation == 1) return of_mask.orientation;
  if (mask_drawn_on != DrawnOn::unknown)
    return mask_drawn_on == DrawnOn::stored_pixels ? of_image.orientation : 1;
  if (upright_size(of_image.size, of_image.orientation) != of_image.size)
    return of_mask.size == of_image.size ? of_image.orientation : 1;
  fail(image.string(), " has EXIF orientation ", of_image.orientation, " and its mask ", mask.string(),
       " has none, so the mask may lie either way; say what it was drawn on, with `.mask_drawn_on = "
       "DrawnOn::upright_view` or `DrawnOn::stored_pixels`");
}

}  // namespace detail

TENON_LAZY_ENTRY Sample<Image, Mask> ImagePair::load(const ImageOptions& options,
                                                     const ReadLimits& limits) const {
  detail::ImageHeader of_image, of_mask;
  Image pixels = detail::with_image_file(image, [&](std::string_view bytes) {
    const detail::EncodedImage<> encoded{bytes, limits};
    of_image = encoded.header();
    return encoded.colours<std::uint8_t>(options);
  });
  auto classes = detail::with_image_file(mask, [&](std::string_view bytes) {
    const detail::EncodedImage<> encoded{bytes, limits};
    of_mask = encoded.header();
    return encoded.classes();
  });
  classes = detail::turned_upright(std::move(classes), detail::mask_orientation(*this, of_image, of_mask));
  if (options.upright) {
    pixels = detail::turned_upright(std::move(pixels), of_image.orientation);
  } else {
    classes = detail::turned_upright(std::move(classes), detail::inverse_orientation(of_image.orientation));
  }
  const detail::Dims size{pixels.shape()[0], pixels.shape()[1]};
  if (size != detail::Dims{classes.shape()[0], classes.shape()[1]}) {
    detail::fail(mask.string(), ": expected a mask of size ", detail::shape_text(size), " like its image ",
                 image.string(), ", found ", detail::shape_text(classes.shape()));
  }
  return {std::move(pixels), Mask{std::move(classes)}, {.source = detail::source_name(origin())}};
}

TENON_LAZY_ENTRY void ImagePair::check() const {
  const detail::ImageHeader of_image = detail::probe_image(image);
  if (of_image.orientation == 1) {
    detail::probe_image(mask);
  } else {  // A PNG's orientation may follow its pixels.
    detail::mask_orientation(*this, of_image,
                             detail::probe_image(mask, std::numeric_limits<std::uint64_t>::max()));
  }
}

}  // namespace tenon
