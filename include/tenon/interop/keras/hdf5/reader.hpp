#pragma once

#include <hdf5.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/error.hpp"
#include "tenon/interop/keras/hdf5/handle.hpp"

namespace tenon::detail::hdf5 {

/// Reads only what the file itself holds: it follows no links, opens no other file and loads no plugin.
class Reader {
 public:
  explicit Reader(Medium medium) : medium_{std::move(medium)} {
    const auto note = [](hid_t /*group*/, const char* path, const H5L_info_t* link, void* all) -> herr_t {
      if (link->type == H5L_TYPE_HARD) static_cast<std::map<std::string, bool>*>(all)->emplace(path, false);
      return 0;
    };
    checked(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_NATIVE, note, &objects));
    for (auto& [path, is_dataset] : objects) is_dataset = H5Iget_type(object(path)) == H5I_DATASET;
  }

  /// Every path, and whether it is a dataset's.
  std::map<std::string, bool> objects;

  [[nodiscard]] bool has_attribute(const std::string& path, const std::string& name) const {
    return checked(H5Aexists(object(path), name.c_str())) > 0;
  }

  /// The strings in an attribute, of fixed or variable length. A missing attribute has none.
  [[nodiscard]] std::vector<std::string> strings(const std::string& path, const std::string& name) const {
    if (!has_attribute(path, name)) return {};
    const Handle attribute{H5Aopen(object(path), name.c_str(), H5P_DEFAULT)};
    const Handle type{H5Aget_type(attribute)};
    const auto count =
        static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(Handle{H5Aget_space(attribute)})));
    if (count == 0) return {};
    if (H5Tget_class(type) != H5T_STRING || count > H5Aget_storage_size(attribute)) {
      fail("the attribute '", name, "' should hold text");
    }

    std::vector<std::string> found;
    if (H5Tis_variable_str(type) > 0) {
      std::vector<char*> pointers(count);
      checked(H5Aread(attribute, type, static_cast<void*>(pointers.data())));
      for (char* const pointer : pointers) {
        found.emplace_back(pointer != nullptr ? pointer : "");
        H5free_memory(pointer);
      }
    } else {
      const std::size_t width = H5Tget_size(type);
      std::string bytes(count * width, '\0');
      checked(H5Aread(attribute, type, bytes.data()));
      for (std::size_t i = 0; i < count; ++i)
        found.emplace_back(&bytes[i * width], strnlen(&bytes[i * width], width));
    }
    return found;
  }

  [[nodiscard]] std::vector<std::size_t> shape(const std::string& dataset) const {
    const Handle space{H5Dget_space(object(dataset))};
    std::vector<hsize_t> extents(static_cast<std::size_t>(checked(H5Sget_simple_extent_ndims(space))));
    checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
    return {extents.begin(), extents.end()};
  }

  /// The caller has checked the shape. Gives the rows that start at the value `first`: about a megabyte of
  /// them, or one that is longer.
  [[nodiscard]] std::vector<float> rows(const std::string& path, std::size_t first) const {
    const Handle dataset = object(path);
    const Handle creation{H5Dget_create_plist(dataset)};
    bool foreign = H5Pget_external_count(creation) != 0 || H5Pget_layout(creation) == H5D_VIRTUAL;
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
      const auto filter = H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
      foreign |= filter > H5Z_FILTER_FLETCHER32;
    }
    if (foreign) fail("'", path, "' is kept in another file, or behind a filter other than gzip");
    // HDF5 has no bfloat16, so h5py writes each as two opaque bytes.
    const Handle type{H5Dget_type(dataset)};
    const bool bfloat16 = H5Tget_class(type) == H5T_OPAQUE && H5Tget_size(type) == 2;
    if (H5Tget_class(type) != H5T_FLOAT && !bfloat16) fail("'", path, "' should hold floating-point numbers");
    if (H5Dget_storage_size(dataset) == 0) fail("'", path, "' was never written");

    const Handle source{H5Dget_space(dataset)};
    auto count = static_cast<hsize_t>(checked(H5Sget_simple_extent_npoints(source)));
    if (const std::vector<std::size_t> extents = shape(path); !extents.empty()) {
      constexpr hsize_t usual = 1 << 18;
      const hsize_t row = count / extents[0];
      std::vector<hsize_t> start(extents.size());
      std::vector<hsize_t> block(extents.begin(), extents.end());
      start[0] = first / row;
      block[0] = std::clamp<hsize_t>(usual / row, 1, extents[0] - start[0]);
      checked(H5Sselect_hyperslab(source, H5S_SELECT_SET, start.data(), nullptr, block.data(), nullptr));
      count = block[0] * row;
    }
    const Handle target{H5Screate_simple(1, &count, nullptr)};
    std::vector<float> found(count);
    if (bfloat16) {
      std::vector<std::uint16_t> halves(found.size());
      checked(H5Dread(dataset, type, target, source, H5P_DEFAULT, halves.data()));
      std::ranges::transform(halves, found.begin(),
                             [](std::uint32_t half) { return std::bit_cast<float>(half << 16U); });
    } else {
      checked(H5Dread(dataset, H5T_NATIVE_FLOAT, target, source, H5P_DEFAULT, found.data()));
    }
    return found;
  }

 private:
  /// The empty path is the root.
  [[nodiscard]] Handle object(const std::string& path) const {
    if (!path.empty() && !objects.contains(path)) fail("'", path, "' is missing");
    return Handle{H5Oopen(file_, ('/' + path).c_str(), H5P_DEFAULT)};
  }

  Silence silence_;
  Medium medium_;
  Access access_{medium_};
  Handle file_{H5Fopen("weights", H5F_ACC_RDONLY, access_.list)};
};

}  // namespace tenon::detail::hdf5
