#pragma once

#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/data/arrays/allocate.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/limits.hpp"

namespace tenon::detail {

/// How an array lies in a stream.
struct ArrayHeader {
  DType dtype;
  Dims shape;
  std::endian byte_order = std::endian::native;
  bool fortran_order = false;
  bool ends_stream = false;  ///< Whether bytes after the last value are an error.
};

/// Turns `count` values as they are `stored` into those of `out`. Gives the index of the first that does not
/// fit, or else `count`.
using ConvertValues = std::size_t (*)(DType stored, const char* bytes, void* out, std::size_t count);

/// Reads an array's values in file order, a cache-sized chunk at a time.
class ArrayDecoder {
 public:
  using ReadHeader = ArrayHeader (*)(ByteStream&);

  TENON_LAZY_ENTRY TENON_COLD ArrayDecoder(std::unique_ptr<ByteStream> stream, ReadHeader read_header);

  [[nodiscard]] const ArrayHeader& header() const { return header_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Whether the file's order differs from C's.
  [[nodiscard]] bool transposed() const {
    return header_.fortran_order && header_.shape.size() > 1 && size_ > 0;
  }

  /// Fills `out` with the next values, as `wanted`.
  void read(std::span<char> out, DType wanted, ConvertValues convert);

  /// Goes to the end of the stream, which is where checksums are verified.
  void finish();

 private:
  std::unique_ptr<ByteStream> stream_;
  ArrayHeader header_;
  std::size_t size_;
  std::size_t done_ = 0;
  Scratch chunk_;
};

/// Where an array is stored.
struct ArrayLocation {
  std::string name;
  std::string origin;
  ReadLimits limits;

  virtual ~ArrayLocation() = default;
  /// Its errors do not name the origin.
  [[nodiscard]] virtual ArrayDecoder open() const = 0;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/array_decoder.ipp"
#endif
