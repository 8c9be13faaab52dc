#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/io/open_stream.hpp"

namespace tenon {
namespace detail {

struct ArrayFile final : ArrayLocation {
  SharedFile file;
  ArrayDecoder::ReadHeader read_header = nullptr;

  [[nodiscard]] ArrayDecoder open() const override { return {open_stream(file), read_header}; }
};

TENON_COLD TENON_COMPILED StoredArray open_array(const std::filesystem::path& path,
                                                 ArrayDecoder::ReadHeader read_header,
                                                 const ReadLimits& limits) {
  const auto location = boxed<ArrayFile>();
  location->name = path.stem().string();
  location->origin = path.string();
  location->limits = limits;
  location->file = open_file(path);
  location->read_header = read_header;
  return StoredArray{location};
}

}  // namespace detail

TENON_COLD TENON_COMPILED DType StoredArray::dtype() const { return decoder().header().dtype; }

TENON_COLD TENON_COMPILED std::vector<std::size_t> StoredArray::shape() const {
  return decoder().header().shape;
}

TENON_COLD TENON_COMPILED detail::ArrayDecoder StoredArray::decoder() const {
  return detail::located(origin(), [this] { return location_->open(); });
}

}  // namespace tenon
