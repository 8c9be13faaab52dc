#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/array_decoder.hpp"
#include "tenon/data/arrays/convert.hpp"

namespace tenon::detail {

TENON_COLD inline std::string stored_text(DType dtype, const char* bytes, std::size_t index) {
  std::string spelled;
  visit_dtype(dtype, [&]<class Stored>(Stored /*type*/) {
    const auto value = +load_stored<Stored>(bytes, index);
    if constexpr (std::is_integral_v<decltype(value)>) {
      spelled = text(value);
    } else {
      spelled = number_text(value);
    }
  });
  return spelled;
}

TENON_LAZY_ENTRY ArrayDecoder::ArrayDecoder(std::unique_ptr<ByteStream> stream, ReadHeader read_header)
    : stream_{std::move(stream)},
      header_{read_header(*stream_)},
      size_{element_count(header_.shape)},
      chunk_{std::min(chunk_bytes, size_ * header_.dtype.bytes)} {
  stream_->expect(size_ * header_.dtype.bytes, text(header_.dtype.name(), ' ', shape_text(header_.shape)));
}

TENON_COMPILED void ArrayDecoder::read(std::span<char> out, DType wanted, ConvertValues convert) {
  const DType stored = header_.dtype;
  const bool as_stored = stored == wanted && stored.kind != 'b';
  // Sizes are powers of two, and a division would be felt where rows are short.
  const int stored_shift = std::countr_zero(stored.bytes), wanted_shift = std::countr_zero(wanted.bytes);
  while (!out.empty()) {
    const std::size_t count = std::min(out.size() >> wanted_shift, chunk_bytes >> stored_shift);
    const auto bytes = (as_stored ? out : chunk_.span()).first(count * stored.bytes);
    stream_->read_exactly(bytes, "the array's values");
    if (header_.byte_order != std::endian::native) reverse_byte_order(bytes, stored.bytes);
    const std::size_t fitting = as_stored ? count : convert(stored, bytes.data(), out.data(), count);
    if (fitting < count)
      refuse_conversion(stored_text(stored, bytes.data(), fitting), done_ + fitting, wanted);
    done_ += count;
    out = out.subspan(count * wanted.bytes);
  }
}

TENON_COLD TENON_COMPILED void ArrayDecoder::finish() {
  const std::uint64_t unread = (size_ - done_) * header_.dtype.bytes;
  const std::uint64_t left = stream_->skip(std::numeric_limits<std::uint64_t>::max());
  if (left < unread) fail("truncated: the data ends inside the array's values");
  if (left > unread && header_.ends_stream) {
    fail("corrupt: ", left - unread, " bytes follow the values of shape ", shape_text(header_.shape));
  }
}

}  // namespace tenon::detail
