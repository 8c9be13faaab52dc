#pragma once

#include <memory>

#include "tenon/core/config.hpp"
#include "tenon/data/io/inflate.hpp"
#include "tenon/data/io/open_stream.hpp"

namespace tenon::detail {

TENON_COLD TENON_COMPILED std::unique_ptr<ByteStream> open_stream(const SharedFile& file) {
  if (starts_as_gzip(file->start(3))) {
    return make_stream<InflateStream>(FileRegion::whole(file), Wrapper::gzip);
  }
  return make_stream<FileStream>(FileRegion::whole(file));
}

}  // namespace tenon::detail
