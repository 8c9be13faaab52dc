#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/data/io/inflate.hpp"
#include "tenon/data/records/tfrecord_frame.hpp"

namespace tenon::detail {

// A valid header is looked for first, since a plain record of 35,615 bytes starts as gzip does.
TENON_LAZY std::unique_ptr<ByteStream> open_record_stream(const SharedFile& file) {
  constexpr std::size_t inflated_run = std::size_t{512} << 10;  // Each call to ISA-L recopies its window.
  const std::string start = file->start(record_header_bytes);
  if (starts_as_record(start) || !(starts_as_gzip(start) || starts_as_zlib(start))) {
    return make_stream<FileStream>(FileRegion::whole(file));
  }
  const Wrapper wrapper = starts_as_gzip(start) ? Wrapper::gzip : Wrapper::zlib;
  return make_stream<InflateStream>(FileRegion::whole(file), wrapper, inflated_run);
}

}  // namespace tenon::detail
