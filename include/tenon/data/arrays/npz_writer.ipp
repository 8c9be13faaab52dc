#pragma once

#include <zip.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/arrays/npz_writer.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/zip_writer.hpp"

namespace tenon {
namespace detail {

TENON_LAZY TENON_COLD void write_npz_members(AtomicFile& file, const std::vector<NamedArray>& arrays,
                                             bool compressed) {
  std::vector<std::string> headers(arrays.size());
  NpzArchive archive{file};
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const auto& [name, array] = arrays[i];
    headers[i] = npy_header(array.dtype(), array.shape());
    const std::string_view values = array.bytes();
    const std::array<zip_buffer_fragment_t, 2> parts{
        {{c_bytes(headers[i].data()), headers[i].size()}, {c_bytes(values.data()), values.size()}}};
    archive.add(name, zip_source_buffer_fragment(archive.get(), parts.data(), values.empty() ? 1 : 2, 0),
                compressed);
  }
  archive.close();
}

}  // namespace detail

TENON_LAZY_ENTRY void write_npz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays,
                                NpzOptions options) {
  AtomicFile file{path};
  if (arrays.empty()) {
    file.write("PK\5\6" + std::string(18, '\0'));  // libzip would delete an empty archive instead.
  } else {
    detail::write_npz_members(file, arrays, options.compressed);
  }
  file.commit();
}

}  // namespace tenon
