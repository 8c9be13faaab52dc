#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/data/io/file.hpp"

namespace tenon::detail {

/// Large enough to hide the cost of a system call, small enough to stay in the L2 cache between passes.
inline constexpr std::size_t chunk_bytes = std::size_t{128} << 10;

/// Bytes that are not zeroed first, since they are about to be overwritten.
class Scratch {
 public:
  explicit Scratch(std::size_t size) : bytes_{static_cast<char*>(::operator new(size))}, size_{size} {}
  [[nodiscard]] std::span<char> span() const { return {bytes_.get(), size_}; }

 private:
  static void deallocate(char* bytes) { ::operator delete(bytes); }

  CHandle<char, deallocate> bytes_;
  std::size_t size_;
};

/// Bytes in sequence. Small reads share a buffer, and large ones go straight to their destination.
class ByteStream {
 public:
  explicit ByteStream(std::size_t buffer_bytes) : buffer_{buffer_bytes} {}
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  /// Fills `out`, or as much of it as the stream has left. Gives the count.
  std::size_t read(std::span<char> out);

  void read_exactly(std::span<char> out, std::string_view what);

  std::string read_text(std::size_t size, std::string_view what);

  /// Passes over up to `count` bytes. Gives the count.
  std::uint64_t skip(std::uint64_t count);

  /// Refuses a length that the rest of the stream cannot hold, before anything is allocated for it.
  void expect(std::uint64_t size, std::string_view what) const;

 private:
  /// Gives at least one byte, or none at the end.
  virtual std::size_t produce(std::span<char> out) = 0;
  /// An upper bound on what `produce` has yet to give.
  [[nodiscard]] virtual std::uint64_t unproduced() const = 0;
  /// Skips without reading, for streams that can.
  virtual std::uint64_t jump(std::uint64_t /*count*/) { return 0; }

  std::string_view take(std::uint64_t most);

  Scratch buffer_;
  std::string_view ready_;
};

/// Unlike `make_unique`, it instantiates no `unique_ptr` for each kind of stream.
template <class Stream, class... Arguments>
TENON_COLD std::unique_ptr<ByteStream> make_stream(Arguments&&... arguments) {
  ByteStream* const stream = new Stream(std::forward<Arguments>(arguments)...);
  return std::unique_ptr<ByteStream>{stream};
}

/// A run of bytes in a file, which shrinks from the front as it is read.
struct FileRegion {
  SharedFile file;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  static FileRegion whole(const SharedFile& file) {
    return {.file = file, .offset = 0, .size = file->size()};
  }

  std::uint64_t skip(std::uint64_t count) {
    count = std::min(count, size);
    offset += count;
    size -= count;
    return count;
  }

  std::size_t read(std::span<char> out) {
    const std::uint64_t start = offset;
    out = out.first(skip(out.size()));
    file->read(start, out);
    return out.size();
  }
};

class FileStream final : public ByteStream {
 public:
  explicit FileStream(FileRegion region) : ByteStream{page_run}, region_{std::move(region)} {}

 private:
  static constexpr std::size_t page_run = 8192;

  std::size_t produce(std::span<char> out) override { return region_.read(out); }
  [[nodiscard]] std::uint64_t unproduced() const override { return region_.size; }
  std::uint64_t jump(std::uint64_t count) override { return region_.skip(count); }

  FileRegion region_;
};

inline std::uint32_t from_big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes) value = (value << 8U) | static_cast<unsigned char>(byte);
  return value;
}

/// The number that `bytes` spell, least significant first.
inline std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) value = (value << 8U) | static_cast<unsigned char>(bytes[i]);
  return value;
}

inline std::string to_little_endian(std::uint64_t value, std::size_t size) {
  if constexpr (std::endian::native == std::endian::big) value = __builtin_bswap64(value);
  return {reinterpret_cast<const char*>(&value), size};
}

/// C libraries spell bytes as `unsigned char*`, often without `const`.
inline unsigned char* c_bytes(const char* bytes) {
  return static_cast<unsigned char*>(static_cast<void*>(const_cast<char*>(bytes)));  // NOLINT
}

template <class T>
std::span<char> chars_of(T* values, std::size_t count) {
  return {reinterpret_cast<char*>(values), count * sizeof(T)};
}

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/io/byte_stream.ipp"
#endif
