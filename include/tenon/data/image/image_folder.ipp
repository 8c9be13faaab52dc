#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/encoded.hpp"
#include "tenon/data/image/codecs/signature.hpp"
#include "tenon/data/image/image_folder.hpp"
#include "tenon/data/image/listing.hpp"
#include "tenon/data/image/read.hpp"
#include "tenon/data/io/file.hpp"
#include "tenon/data/io/folder.hpp"

namespace tenon {
namespace detail {

/// Whether a file's name or content is an image's. Thumbnails, and copies such as "1.jpg.bak", do not count.
TENON_LAZY TENON_COLD bool is_image(const std::filesystem::directory_entry& entry) {
  const std::string name = entry.path().filename().string();
  if (has_image_extension(name)) return true;
  if (name == "Thumbs.db" || name.ends_with('~') || has_image_extension(entry.path().stem().string()))
    return false;
  std::error_code ignored;
  return entry.is_regular_file(ignored) &&
         !image_format(InputFile{entry.path()}.start(image_signature_bytes)).empty();
}

TENON_LAZY TENON_COLD void add_images(const std::filesystem::path& folder, int label,
                                      std::vector<LabelledImage>& images, int depth = 0) {
  if (depth > 16) fail(folder.string(), ": folders are nested more than 16 deep; is there a loop of links?");
  for (const auto& entry : list_folder(folder)) {
    if (is_folder(entry)) {
      add_images(entry.path(), label, images, depth + 1);
    } else if (is_image(entry)) {
      images.push_back({.path = entry.path(), .label = label});
    }
  }
}

}  // namespace detail

TENON_LAZY_ENTRY Sample<Image, int> LabelledImage::load(const ImageOptions& options,
                                                        const ReadLimits& limits) const {
  return {read_image(path, options, limits), label, {.source = detail::source_name(origin())}};
}

TENON_LAZY_ENTRY ImageFolder image_folder(const std::filesystem::path& folder,
                                          std::vector<std::string> classes) {
  if (classes.empty()) {
    for (const auto& entry : detail::list_folder(folder)) {
      if (detail::is_folder(entry)) classes.push_back(entry.path().filename().string());
    }
    std::sort(classes.begin(), classes.end());
  }
  std::vector<LabelledImage> images;
  std::set<std::string> seen;
  for (int label = 0; const std::string& name : classes) {
    if (!seen.insert(name).second) detail::fail(folder.string(), ": the class '", name, "' is listed twice");
    detail::add_images(folder / name, label++, images);
  }
  if (images.empty())
    detail::fail(folder.string(), ": expected a folder of images for each class, found no such images");
  detail::located(folder.string(), [&] {
    detail::check_samples(images.size(), [&](std::size_t i) { detail::probe_image(images[i].path); });
  });
  return {.classes = std::move(classes), .images = std::move(images)};
}

}  // namespace tenon
