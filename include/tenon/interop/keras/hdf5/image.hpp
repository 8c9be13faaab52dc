#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/saved_array.hpp"
#include "tenon/interop/keras/hdf5/handle.hpp"

namespace tenon::detail::hdf5 {

/// The bytes of a file that holds these groups, and these tensors under their names. The library writes only
/// the structure, which leaves gaps for the tensors. They are fetched as their turn comes.
class Image {
 public:
  Image(const std::vector<std::string>& groups, const SavedArrays& tensors) {
    const Silence silence;
    Medium medium{
        .read = [&](std::uint64_t offset, std::span<char> out) { read_structure(offset, out); },
        .write = [&](std::uint64_t offset, std::string_view bytes) { write_structure(offset, bytes); }};
    lay_out(Access{medium}, groups, tensors);
    size_ = medium.size;
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Gives the next bytes, and none at the end.
  std::string next() {
    const auto tensor = tensors_.begin();
    const bool within = tensor != tensors_.end() && tensor->first <= offset_;
    const std::uint64_t end = tensor == tensors_.end() ? size_
                              : within                 ? tensor->first + tensor->second.size_bytes()
                                                       : tensor->first;
    std::string bytes(std::min<std::uint64_t>(end - offset_, SavedArray::chunk_bytes), '\0');
    if (within && offset_ == tensor->first) reader_ = tensor->second.open();
    within ? reader_(bytes) : read_structure(offset_, bytes);
    offset_ += bytes.size();
    if (within && offset_ == end) tensors_.erase(tensor);
    return bytes;
  }

 private:
  static constexpr std::size_t page = 1024;

  void lay_out(const Access& access, const std::vector<std::string>& groups, const SavedArrays& tensors) {
    const Handle file{H5Fcreate("weights", H5F_ACC_TRUNC, H5P_DEFAULT, access.list)};
    const Handle links{H5Pcreate(H5P_LINK_CREATE)};
    checked(H5Pset_create_intermediate_group(links, 1));
    const Handle unwritten{H5Pcreate(H5P_DATASET_CREATE)};
    checked(H5Pset_alloc_time(unwritten, H5D_ALLOC_TIME_EARLY));
    checked(H5Pset_fill_time(unwritten, H5D_FILL_TIME_NEVER));
    for (const std::string& path : groups) {
      const Handle group{H5Gcreate2(file, path.c_str(), links, H5P_DEFAULT, H5P_DEFAULT)};
    }
    for (const auto& [path, array] : tensors) {
      const std::vector<hsize_t> extents(array.shape.begin(), array.shape.end());
      const Handle space{H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr)};
      const hid_t type = array.dtype.bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
      const Handle dataset{H5Dcreate2(file, path.c_str(), type, space, links, unwritten, H5P_DEFAULT)};
      tensors_.emplace(H5Dget_offset(dataset), array);
    }
    checked(H5Fflush(file, H5F_SCOPE_GLOBAL));
  }

  void read_structure(std::uint64_t offset, std::span<char> out) {
    each_page(offset, out.size(),
              [&](std::size_t done, std::span<char> held) { std::ranges::copy(held, &out[done]); });
  }

  void write_structure(std::uint64_t offset, std::string_view bytes) {
    each_page(offset, bytes.size(),
              [&](std::size_t done, std::span<char> held) { bytes.copy(held.data(), held.size(), done); });
  }

  void each_page(std::uint64_t offset, std::size_t size, const auto& visit) {
    for (std::size_t done = 0; done < size;) {
      const auto rest = std::span{pages_[(offset + done) / page]}.subspan((offset + done) % page);
      const auto held = rest.first(std::min(rest.size(), size - done));
      visit(done, held);
      done += held.size();
    }
  }

  std::map<std::uint64_t, std::array<char, page>> pages_;
  /// Those that are still to come, by their offsets.
  std::map<std::uint64_t, SavedArray> tensors_;
  SavedArray::Reader reader_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace tenon::detail::hdf5
