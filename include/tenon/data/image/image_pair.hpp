#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/data/image/image.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/pipeline/sample.hpp"

namespace tenon {

/// What a mask was drawn on, for a mask with no EXIF orientation whose image has one.
enum class DrawnOn : std::uint8_t { unknown, upright_view, stored_pixels };

/// The files of an image and its mask. Nothing is read until `load`, so these are cheap to shuffle.
struct ImagePair {
  std::filesystem::path image;
  std::filesystem::path mask;
  DrawnOn mask_drawn_on = DrawnOn::unknown;

  /// The mask is turned so that it lies on the image, whether that is upright or as it is stored.
  TENON_LAZY_ENTRY [[nodiscard]] Sample<Image, Mask> load(const ImageOptions& options,
                                                          const ReadLimits& limits = {}) const;

  TENON_LAZY [[nodiscard]] Sample<Image, Mask> load(Channels channels = Channels::rgb,
                                                    const ReadLimits& limits = {}) const {
    return load(ImageOptions{.channels = channels}, limits);
  }

  /// Refuses what `load` would refuse for a file's format or for a doubt about the mask, without decoding.
  TENON_LAZY_ENTRY void check() const;

  /// A pipeline keeps it for errors about whatever is made of this pair.
  [[nodiscard]] std::string origin(std::size_t /*sample*/ = 0) const {
    return image.string() + " with mask " + mask.string();
  }
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/image/image_pair.ipp"
#endif
