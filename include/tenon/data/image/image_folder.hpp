#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/image/image.hpp"
#include "tenon/data/image/read.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/pipeline/sample.hpp"

namespace tenon {

/// An image file and its class. Nothing is read until `load`, so these are cheap to shuffle.
struct LabelledImage {
  std::filesystem::path path;
  int label = 0;

  TENON_LAZY_ENTRY [[nodiscard]] Sample<Image, int> load(const ImageOptions& options,
                                                         const ReadLimits& limits = {}) const;

  TENON_LAZY [[nodiscard]] Sample<Image, int> load(Channels channels = Channels::rgb,
                                                   const ReadLimits& limits = {}) const {
    return load(ImageOptions{.channels = channels}, limits);
  }

  /// A pipeline keeps it for errors about whatever is made of this image.
  [[nodiscard]] std::string origin(std::size_t /*sample*/ = 0) const { return path.string(); }
};

struct ImageFolder {
  std::vector<std::string> classes;  ///< The name of each label.
  std::vector<LabelledImage> images;
};

/// Lists a data set that has a folder for each class. Labels follow the folders' names in character order, as
/// in Keras, unless `classes` gives the folders to use and their order. Every image's header is checked.
TENON_LAZY_ENTRY TENON_COLD ImageFolder image_folder(const std::filesystem::path& folder,
                                                     std::vector<std::string> classes = {});

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/image/image_folder.ipp"
#endif
