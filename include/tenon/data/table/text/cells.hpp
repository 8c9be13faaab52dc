#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"

// The tokenizer: the one place that knows about quotes, delimiters and padding.

namespace tenon::detail {

using Cells = std::vector<std::string_view>;

/// The delimiter of a table with one column.
inline constexpr char no_delimiter = '\n';

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00a0";
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// Eight bytes, with the first in the lowest place.
inline std::uint64_t load_word(const void* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

/// Finds the delimiters and line ends in a text. It marks those of 64 bytes at once, in a loop that compilers
/// vectorise, because a search byte by byte ends each cell with a branch that cannot be predicted.
class CellEnds {
 public:
  CellEnds(std::string_view text, char delimiter) : text_{text}, delimiter_{delimiter} { seek(0); }

  void seek(std::size_t at) {
    block_ = at;
    marks_ = marks_from(text_.substr(std::min(at, text_.size())), delimiter_);
  }

  /// The end of the text is the last.
  std::size_t next() {
    while (marks_ == 0) seek(block_ + block_bytes);
    const std::size_t at = block_ + static_cast<std::size_t>(std::countr_zero(marks_));
    marks_ &= marks_ - 1;
    return at;
  }

 private:
  static constexpr std::size_t block_bytes = 64;

  static std::uint64_t marks_from(std::string_view text, char delimiter) {
    std::array<char, block_bytes> last_block;  // NOLINT(*-member-init): rarely used.
    const char* bytes = text.data();
    if (text.size() < block_bytes) {
      last_block.fill('\n');
      text.copy(last_block.data(), block_bytes);
      bytes = last_block.data();
    }
    const char other = delimiter == ' ' ? '\t' : delimiter;
    std::array<std::uint8_t, block_bytes> flags{};
    for (std::size_t i = 0; i < block_bytes; ++i)
      flags[i] = static_cast<std::uint8_t>(int{bytes[i] == delimiter} | int{bytes[i] == other} |
                                           int{bytes[i] == '\n'});
    std::uint64_t marks = 0;
    // The product gathers a word's eight flags in its top byte.
    for (std::size_t i = 0; i < block_bytes; i += 8)
      marks |= load_word(&flags[i]) * 0x0102040810204080 >> 56U << i;
    return marks;
  }

  std::string_view text_;
  char delimiter_;
  std::size_t block_ = 0;
  std::uint64_t marks_ = 0;
};

struct RecordExtent {
  std::size_t size;        ///< Without the line end.
  bool closed;             ///< False if a quotation mark lacks its partner.
  std::size_t breaks = 0;  ///< The line ends within it.
};

/// Adds the cell at `start`, which may be empty, padded or quoted, and says where it ends. `end` is the first
/// delimiter or line end.
TENON_LAZY [[gnu::noinline]] inline RecordExtent add_any_cell(std::string_view text, std::size_t start,
                                                              std::size_t end, char delimiter, Cells& cells) {
  while (start < end && is_blank(text[start])) ++start;
  if (start == end || text[start] != '"') {
    if (start < end || delimiter != ' ') cells.push_back(trimmed(text.substr(start, end - start)));
    return {.size = end, .closed = true};
  }
  std::size_t close = text.find('"', start + 1);
  while (close < text.size() - 1 && text[close + 1] == '"') close = text.find('"', close + 2);
  if (close == std::string_view::npos) {
    cells.push_back(text.substr(start));
    return {.size = text.size(), .closed = false};
  }
  if (end < close) end = CellEnds{text.substr(close), delimiter}.next() + close;
  const std::string_view whole = trimmed(text.substr(start, end - start));
  cells.push_back(whole.ends_with('"') ? trimmed(whole.substr(1, whole.size() - 2)) : whole);
  // A stray mark that pairs with one on a later line would swallow the rows between them.
  const bool runs_on = whole.size() > close + 1 - start;
  const auto breaks = static_cast<std::size_t>(std::count(whole.begin(), whole.end(), '\n'));
  return {.size = end, .closed = !runs_on || breaks == 0, .breaks = breaks};
}

/// Splits the first record of `text` into `cells`, less their padding and quotes. A record is a line, but
/// goes on through line ends in quotes. The delimiter ' ' stands for any run of blanks.
TENON_LAZY inline RecordExtent split_cells(std::string_view text, char delimiter, Cells& cells) {
  // Nearly every cell starts and ends with printable ASCII, and so has no padding or quotes.
  const auto is_plain = [](char c) { return static_cast<signed char>(c) > '"'; };
  cells.clear();
  CellEnds ends{text, delimiter};
  for (std::size_t start = 0, breaks = 0;;) {
    std::size_t end = ends.next();
    if (end > start && is_plain(text[start]) && is_plain(text[end - 1])) [[likely]] {
      cells.emplace_back(text.data() + start, end - start);
    } else if (end > start + 2 && text[start] == '"' && text[end - 1] == '"' && is_plain(text[start + 1]) &&
               is_plain(text[end - 2])) {
      cells.emplace_back(text.data() + start + 1, end - start - 2);
    } else if (end > start || delimiter != ' ') {
      const RecordExtent cell = add_any_cell(text, start, end, delimiter, cells);
      if (!cell.closed) return cell;
      breaks += cell.breaks;
      while (end < cell.size) end = ends.next();
    }
    if (end == text.size() || text[end] == '\n') return {.size = end, .closed = true, .breaks = breaks};
    start = end + 1;
  }
}

/// The number of cells, less the empty ones at the end.
inline std::size_t filled_width(const Cells& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

/// Whether there is a cell for each of `width` columns, and nothing but empty cells beyond.
inline bool fits_width(const Cells& cells, std::size_t width) {
  return cells.size() == width || (cells.size() > width && filled_width(cells) <= width);
}

/// A cell's text, with doubled quotes made single.
inline std::string cell_text(std::string_view cell) {
  if (cell.find('"') == std::string_view::npos) return std::string{cell};
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1) text += cell[i];
  return text;
}

/// Whether a line starts with '#'. A spreadsheet's errors, such as #N/A and #DIV/0!, are cells.
TENON_LAZY inline bool is_comment(std::string_view line, char delimiter = ' ') {
  if (!line.empty() && line.front() > '#') return false;
  while (line.starts_with(' ') || (line.starts_with('\t') && delimiter != '\t')) line.remove_prefix(1);
  if (!line.starts_with('#')) return false;
  const std::string_view word = line.substr(0, line.find_first_of(" \t,;|\n"));
  const bool capitals = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return !capitals || !(word == "#N/A" || word.ends_with('!') || word.ends_with('?'));
}

/// Whether a line starts as "# note" does, and not as "#18" does.
TENON_LAZY inline bool is_spaced_comment(std::string_view line, char delimiter) {
  if (!is_comment(line, delimiter)) return false;
  const std::size_t after = line.find_first_not_of('#', line.find('#'));
  return after == std::string_view::npos || line[after] == ' ' || line[after] == '\n';
}

/// As `split_cells`, but a quotation mark in a comment opens nothing.
TENON_LAZY inline RecordExtent split_record(std::string_view text, char delimiter, Cells& cells) {
  if (!is_spaced_comment(text, delimiter)) return split_cells(text, delimiter, cells);
  const std::string_view line = text.substr(0, text.find('\n'));
  split_cells(line, delimiter, cells);
  return {.size = line.size(), .closed = true};
}

}  // namespace tenon::detail
