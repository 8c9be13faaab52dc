#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/idx.hpp"
#include "tenon/data/io/byte_stream.hpp"

namespace tenon {
namespace detail {

inline DType idx_dtype(unsigned char code) {
  switch (code) {
    case 0x08: return dtype_of<std::uint8_t>();
    case 0x09: return dtype_of<std::int8_t>();
    case 0x0b: return dtype_of<std::int16_t>();
    case 0x0c: return dtype_of<std::int32_t>();
    case 0x0d: return dtype_of<float>();
    case 0x0e: return dtype_of<double>();
    default: fail("not an IDX file: its type code, ", int{code}, ", is unknown");
  }
}

TENON_COLD inline ArrayHeader read_idx_header(ByteStream& stream) {
  const std::string magic = stream.read_text(4, "the header");
  if (magic[0] != 0 || magic[1] != 0) fail("not an IDX file: it does not start with two zero bytes");
  ArrayHeader header{.dtype = idx_dtype(static_cast<unsigned char>(magic[2])),
                     .shape = Dims(static_cast<unsigned char>(magic[3])),
                     .byte_order = std::endian::big,
                     .ends_stream = true};
  for (std::size_t& extent : header.shape) extent = from_big_endian(stream.read_text(4, "the header"));
  return header;
}

}  // namespace detail

TENON_COMPILED StoredArray open_idx(const std::filesystem::path& path, const ReadLimits& limits) {
  return detail::open_array(path, detail::read_idx_header, limits);
}

}  // namespace tenon
