#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tenon/core/dtype.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/arrays/fortran_order.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon::detail {

using Dims = std::vector<std::size_t>;

/// The product of the extents, refused if its size in bytes could overflow.
inline std::size_t element_count(const Dims& shape) {
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max() / 16;
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    if (extent > most / count) fail("the shape ", shape_text(shape), " is too large to exist");
    count *= std::max<std::size_t>(extent, 1);
  }
  return std::ranges::find(shape, std::size_t{0}) == shape.end() ? count : 0;
}

/// An array whose values are not yet set.
template <Storable T>
xt::xarray<T> allocate_array(const Dims& shape, const ReadLimits& limits = {}) {
  check_limit(element_count(shape) * sizeof(T), "bytes", limits.array_bytes, "array_bytes");
  auto array = xt::xarray<T>::from_shape(shape);
  // Faulting in 4 KiB pages would take longer than reading the file that fills them.
  os::prefer_huge_pages(array.data(), array.size() * sizeof(T));
  return array;
}

/// Readies `row` for the next values. Its memory serves again, unless the user has taken or reshaped it.
template <Storable T>
std::span<T> reuse_row(xt::xarray<T>& row, std::span<const std::size_t> shape,
                       const ReadLimits& limits = {}) {
  if (!std::ranges::equal(row.shape(), shape) || row.storage().size() != xt::compute_size(row.shape()))
    row = allocate_array<T>({shape.begin(), shape.end()}, limits);
  return {row.data(), row.size()};
}

/// How an array lies in a stream.
struct ArrayHeader {
  DType dtype;
  Dims shape;
  std::endian byte_order = std::endian::native;
  bool fortran_order = false;
  bool ends_stream = false;  ///< Whether bytes after the last value are an error.
};

/// Reads an array's values in file order, a cache-sized chunk at a time, as the type asked for.
class ArrayDecoder {
 public:
  using ReadHeader = ArrayHeader (*)(ByteStream&);

  ArrayDecoder(std::unique_ptr<ByteStream> stream, ReadHeader read_header)
      : stream_{std::move(stream)}, header_{read_header(*stream_)}, size_{element_count(header_.shape)} {
    stream_->expect(size_ * header_.dtype.bytes, header_.dtype.name() + ' ' + shape_text(header_.shape));
  }

  [[nodiscard]] const ArrayHeader& header() const { return header_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Reads the next `out.size()` values.
  template <Storable T>
  void read(std::span<T> out) {
    const DType dtype = header_.dtype;
    const bool as_stored = dtype == dtype_of<T>() && dtype.kind != 'b';
    while (!out.empty()) {
      const auto part = out.first(std::min(out.size(), chunk_bytes / dtype.bytes));
      const auto bytes =
          as_stored ? chars_of(part.data(), part.size()) : chunk_.span().first(part.size() * dtype.bytes);
      stream_->read_exactly(bytes, "the array's values");
      if (header_.byte_order != std::endian::native && dtype.bytes > 1)
        reverse_byte_order(bytes, dtype.bytes);
      if (!as_stored) {
        visit_dtype(dtype, [&](auto stored) { convert_stored<decltype(stored)>(bytes.data(), part, done_); });
      }
      done_ += part.size();
      out = out.subspan(part.size());
    }
  }

  /// Reads every value, and keeps those whose index in C order lies within `out`.
  template <Storable T>
  void read_leading(std::span<T> out) {
    if (header_.fortran_order && header_.shape.size() > 1 && size_ > 0) {
      read_fortran_order(out);
    } else {
      read(out);
    }
    finish();
  }

  /// Goes to the end of the stream, which is where checksums are verified.
  void finish() {
    const std::uint64_t unread = (size_ - done_) * header_.dtype.bytes;
    const std::uint64_t left = stream_->skip(std::numeric_limits<std::uint64_t>::max());
    if (left < unread) fail("truncated: the data ends inside the array's values");
    if (left > unread && header_.ends_stream) {
      fail("corrupt: ", left - unread, " bytes follow the values of shape ", shape_text(header_.shape));
    }
  }

 private:
  // The more columns are placed at once, the fewer passes go over `out`. Their buffer is a quarter
  // of a large array, so that reading one does not double its memory.
  template <Storable T>
  void read_fortran_order(std::span<T> out) {
    constexpr std::size_t least_buffer_bytes = std::size_t{8} << 20;
    const std::size_t rows = header_.shape.front();
    const std::size_t room = std::min(std::max(least_buffer_bytes / sizeof(T), out.size() / 4), size_);
    auto buffer = allocate_array<T>({room});
    FortranColumns columns{header_.shape};
    while (done_ < size_) {
      const std::size_t first_row = done_ % rows;
      const std::size_t height = std::min(rows - first_row, room);
      const std::size_t width = room < rows ? 1 : std::min(room, size_ - done_) / rows;
      read(std::span{buffer.data(), height * width});
      columns.place(buffer.data(), first_row, height, width, out);
    }
  }

  std::unique_ptr<ByteStream> stream_;
  ArrayHeader header_;
  std::size_t size_;
  std::size_t done_ = 0;
  Scratch chunk_{std::min(chunk_bytes, size_* header_.dtype.bytes)};
};

}  // namespace tenon::detail
