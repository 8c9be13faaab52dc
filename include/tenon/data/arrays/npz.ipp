#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/io/zip.hpp"

namespace tenon {
namespace detail {

struct NpzMember final : ArrayLocation {
  ZipMember member;

  [[nodiscard]] ArrayDecoder open() const override {
    if (!member.name.ends_with(".npy"))
      throw Unsupported{"expected an array, found a member whose name does not end in .npy"};
    return {member.open(), read_npy_header};
  }
};

TENON_COLD inline std::vector<StoredArray> list_arrays(const SharedFile& file, const ReadLimits& limits) {
  const ZipDirectory directory{file};
  std::vector<StoredArray> arrays;
  for (std::size_t i = 0; i < directory.size(); ++i) {
    const auto location = boxed<NpzMember>();
    location->member = directory.member(i);
    std::string_view key = location->member.name;
    if (key.ends_with('/') || key.starts_with("__MACOSX/")) continue;
    if (key.ends_with(".npy")) key.remove_suffix(4);
    location->name = key;
    location->origin.append(file->name()).append(", array '").append(key).append("'");
    location->limits = limits;
    arrays.emplace_back(location);
  }
  return arrays;
}

}  // namespace detail

TENON_LAZY_ENTRY NpzReader::NpzReader(const std::filesystem::path& path, const ReadLimits& limits)
    : name_{path.string()} {
  const auto file = detail::open_file(path);
  detail::located(name_, [&] { arrays_ = detail::list_arrays(file, limits); });
}

TENON_COLD TENON_COMPILED StoredArray NpzReader::operator[](std::string_view key) const {
  if (const StoredArray* array = find(key)) return *array;
  detail::fail(name_, ": expected an array named '", key, "', found ",
               detail::listed(arrays_, [](const StoredArray& array) { return array.name(); }));
}

TENON_COMPILED const StoredArray* NpzReader::find(std::string_view key) const {
  for (std::size_t i = arrays_.size(); i-- > 0;) {
    if (arrays_[i].name() == key) return &arrays_[i];
  }
  return nullptr;
}

}  // namespace tenon
