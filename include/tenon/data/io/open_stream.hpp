#pragma once

#include <memory>

#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/file.hpp"

namespace tenon::detail {

/// A whole file, decompressed if it is gzipped.
std::unique_ptr<ByteStream> open_stream(const SharedFile& file);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/io/open_stream.ipp"
#endif
