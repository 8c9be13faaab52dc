#pragma once

#include <algorithm>
#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/io/byte_stream.hpp"
#include "tenon/data/io/file.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/io/open_stream.hpp"
#include "tenon/data/table/text/cells.hpp"

namespace tenon::detail {

/// UTF-8 or UTF-16 as UTF-8, or nothing if it is not valid.
template <class Unit>
std::optional<std::string> to_utf8(std::basic_string_view<Unit> units) {
  namespace conv = boost::locale::conv;
  try {
    return conv::utf_to_utf<char>(units.data(), units.data() + units.size(), conv::stop);
  } catch (const conv::conversion_error&) {
    return std::nullopt;
  }
}

[[noreturn]] inline void refuse_open_quote(std::uint64_t line) {
  fail("the quotation mark on line ", line, " is never closed");
}

/// The lines of a text file, gzipped or not, whichever way they end. It is UTF-8, or UTF-16 with its mark.
/// What it gives is valid until the next call, and is followed by at least eight bytes that may be read.
TENON_LAZY class TextLines {
 public:
  TextLines(const SharedFile& file, const ReadLimits& limits)
      : stream_{open_stream(file)}, longest_{limits.record_bytes} {
    read(first_run);
    if (text_.starts_with("\xff\xfe")) utf16_ = std::endian::little;
    if (text_.starts_with("\xfe\xff")) utf16_ = std::endian::big;
    decode(0);
    if (text_.starts_with("\xef\xbb\xbf")) start_ = 3;
  }

  std::optional<std::string_view> next() {
    std::size_t size = 0;
    do {
      size = std::min(rest().find('\n'), rest().size());
    } while (extend_past(size));
    return take(size);
  }

  /// The next record, which may span lines, and its cells.
  std::optional<std::string_view> next(char delimiter, Cells& cells) {
    RecordExtent record{};
    do {
      record = split_record(rest(), delimiter, cells);
    } while (extend_past(record.size));
    if (!record.closed) {
      if (is_comment(rest(), delimiter)) return next_split_alone(delimiter, cells);
      refuse_open_quote(next_number_);
    }
    return take(record.size, record.breaks);
  }

  /// Moves past the first `size` bytes of `rest`, and the line end after them.
  std::optional<std::string_view> take(std::size_t size, std::size_t breaks = 0) {
    if (rest().empty()) return std::nullopt;
    const std::string_view taken{rest().data(), size};
    start_ += std::min(size + 1, rest().size());
    number_ = std::exchange(next_number_, next_number_ + 1 + breaks);
    return taken;
  }

  /// The number, from 1, of the line on which the last line or record began.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] std::uint64_t next_number() const { return next_number_; }

  /// What follows: at least `look_ahead` bytes, unless the file ends sooner.
  [[nodiscard]] std::string_view rest() const {
    return {text_.data() + start_, text_.size() - padding - start_};
  }

 private:
  static constexpr std::size_t first_run = 16384;
  static constexpr std::size_t look_ahead = 256;
  static constexpr std::size_t padding = 8;

  std::optional<std::string_view> next_split_alone(char delimiter, Cells& cells) {
    const auto line = next();
    split_cells(*line, delimiter, cells);
    return line;
  }

  // Reads on if too little follows the first `size` bytes. Doubling keeps a long record's cost linear.
  bool extend_past(std::size_t size) {
    return (size > longest_ || size + look_ahead >= rest().size()) && extend(size);
  }

  [[gnu::noinline]] bool extend(std::size_t size) {
    check_limit(size, text("bytes in line ", next_number_), longest_, "record_bytes");
    if (ended_) return false;
    text_.erase(text_.size() - padding).erase(0, std::exchange(start_, 0));
    const std::size_t kept = text_.size();
    read(std::max(chunk_bytes, kept / 2 * 2));
    decode(kept);
    return true;
  }

  void read(std::size_t count) {
    const std::size_t kept = text_.size();
    text_.resize(kept + count);
    text_.resize(kept + stream_->read(std::span{text_}.subspan(kept)));
    ended_ = text_.size() < kept + count;
  }

  // Turns the bytes from `first` on into UTF-8 whose lines end in '\n'.
  void decode(std::size_t first) {
    if (utf16_ && text_.size() > first) {
      const std::size_t high = utf16_ == std::endian::little ? 1 : 0;
      const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text_[at]); };
      if (!ended_ && (byte(text_.size() - 2 + high) & 0xFCU) == 0xD8) read(2);  // The rest of a character.
      std::u16string units;
      for (std::size_t at = first; at + 1 < text_.size(); at += 2)
        units += static_cast<char16_t>(byte(at + high) << 8 | byte(at + 1 - high));
      const auto decoded = to_utf8<char16_t>(units);
      if (!decoded || (text_.size() - first) % 2 != 0) fail("the text is not valid UTF-16");
      text_.replace(first, std::string::npos, *decoded);
    }
    if (const std::size_t zero = text_.find('\0', first); zero != std::string::npos) {
      fail("line ", next_number_ + std::count(text_.data(), text_.data() + zero, '\n'),
           ": expected UTF-8, or UTF-16 with a byte-order mark, found binary data");
    }
    unify_line_ends(first);
    text_.append(padding, '\0');
  }

  void unify_line_ends(std::size_t first) {
    std::size_t kept = first;
    for (std::size_t at = first; at < text_.size();) {
      if (std::exchange(after_return_, false) && text_[at] == '\n') ++at;
      const std::size_t end = std::min(text_.find('\r', at), text_.size());
      if (kept != at) std::memmove(text_.data() + kept, text_.data() + at, end - at);
      kept += end - at;
      after_return_ = end < text_.size();
      if (after_return_) text_[kept++] = '\n';
      at = end + 1;
    }
    text_.resize(kept);
  }

  std::unique_ptr<ByteStream> stream_;
  std::uint64_t longest_;
  std::optional<std::endian> utf16_;
  std::string text_;
  std::size_t start_ = 0;
  bool ended_ = false;
  bool after_return_ = false;
  std::uint64_t number_ = 0;
  std::uint64_t next_number_ = 1;
};

}  // namespace tenon::detail
