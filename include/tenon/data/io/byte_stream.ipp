#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/byte_stream.hpp"

namespace tenon::detail {

TENON_COMPILED std::size_t ByteStream::read(std::span<char> out) {
  std::size_t done = 0;
  while (done < out.size()) {
    const auto rest = out.subspan(done);
    const bool direct = ready_.empty() && rest.size() >= buffer_.span().size();
    const std::size_t count = direct ? produce(rest) : take(rest.size()).copy(rest.data(), rest.size());
    if (count == 0) break;
    done += count;
  }
  return done;
}

TENON_COMPILED void ByteStream::read_exactly(std::span<char> out, std::string_view what) {
  if (read(out) < out.size()) fail("truncated: the data ends inside ", what);
}

TENON_COLD TENON_COMPILED std::string ByteStream::read_text(std::size_t size, std::string_view what) {
  expect(size, what);
  std::string bytes(size, '\0');
  read_exactly(bytes, what);
  return bytes;
}

TENON_COLD TENON_COMPILED std::uint64_t ByteStream::skip(std::uint64_t count) {
  std::uint64_t done = 0;
  while (done < count) {
    std::uint64_t step = ready_.empty() ? jump(count - done) : 0;
    if (step == 0) step = take(count - done).size();
    if (step == 0) break;
    done += step;
  }
  return done;
}

TENON_COMPILED void ByteStream::expect(std::uint64_t size, std::string_view what) const {
  const std::uint64_t most = ready_.size() + unproduced();
  if (size > most) fail("truncated: expected ", size, " bytes for ", what, ", but at most ", most, " remain");
}

TENON_COMPILED std::string_view ByteStream::take(std::uint64_t most) {
  if (ready_.empty()) ready_ = {buffer_.span().data(), produce(buffer_.span())};
  const std::string_view taken = ready_.substr(0, most);
  ready_.remove_prefix(taken.size());
  return taken;
}

}  // namespace tenon::detail
