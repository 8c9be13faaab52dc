#pragma once

#include <isa-l/crc.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tenon/data/io/byte_stream.hpp"

// A record is its length in 8 bytes, their checksum, the payload, and its checksum.

namespace tenon::detail {

inline constexpr std::size_t record_header_bytes = 12;
inline constexpr std::size_t record_footer_bytes = 4;

/// CRC-32C, rotated and offset as TensorFlow does, in the 4 bytes that the file holds.
inline std::string record_checksum(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, std::size_t{1} << 30);  // ISA-L counts in an int.
    crc = crc32_iscsi(c_bytes(part.data()), static_cast<int>(part.size()), crc);
    bytes.remove_prefix(part.size());
  }
  return to_little_endian(std::rotr(~crc, 15) + 0xa282ead8U, record_footer_bytes);
}

inline std::string record_header(std::uint64_t payload_bytes) {
  const std::string length = to_little_endian(payload_bytes, 8);
  return length + record_checksum(length);
}

inline bool starts_as_record(std::string_view bytes) {
  return bytes.size() >= record_header_bytes && bytes.substr(8, 4) == record_checksum(bytes.substr(0, 8));
}

}  // namespace tenon::detail
