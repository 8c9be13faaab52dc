#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/data/table/text/cells.hpp"

namespace tenon::detail {

/// Numbers the distinct spellings of a column's cells, in the order in which they come. With
/// `std::unordered_map`, this took longer than all the rest of reading a table.
TENON_LAZY class Spellings {
 public:
  struct Entry {
    std::uint64_t hash, first_line;
    std::size_t count;
  };

  /// Appends the cell's number to `numbers`, by the next `flush` at the latest. The cell must be one of
  /// `TextLines`, whose padding makes it safe to read past the end.
  void add(std::string_view cell, std::uint64_t line, std::vector<double>& numbers) {
    const std::uint64_t hash = hash_of(cell);
    if (texts.size() < most_in_cache) return numbers.push_back(number_of(cell, hash, line));
    // Slots beyond the cache are fetched for several cells at once.
    __builtin_prefetch(&slots_[hash >> shift_]);
    waiting_.push_back({hash, line, cell.size()});
    waiting_text_ += cell;
    if (waiting_.size() == 64) flush(numbers);
  }

  [[gnu::noinline]] void flush(std::vector<double>& numbers) {
    // So many suggest one for each row. Room that is never used is never mapped.
    if (!waiting_.empty() && texts.capacity() < numbers.capacity()) {
      reserve(texts, numbers.capacity());
      reserve(entries, numbers.capacity());
    }
    std::string_view rest = waiting_text_;
    for (const auto [hash, line, size] : waiting_) {
      numbers.push_back(number_of(rest.substr(0, size), hash, line));
      rest.remove_prefix(size);
    }
    waiting_.clear();
    waiting_text_.clear();
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Side by side, so that the texts can become a column's categories where they are.
  std::vector<std::string> texts;
  std::vector<Entry> entries;

 private:
  static constexpr std::size_t most_in_cache = 20'000;

  struct Waiting {
    std::uint64_t hash, line;
    std::size_t size;
  };

  template <class T>
  static void reserve(std::vector<T>& values, std::size_t count) {
    values.reserve(count);
    os::prefer_huge_pages(values.data(), values.capacity() * sizeof(T));
  }

  double number_of(std::string_view cell, std::uint64_t hash, std::uint64_t line) {
    std::size_t slot = hash >> shift_;
    for (; slots_[slot] != 0; slot = (slot + 1) & (slots_.size() - 1)) {
      if ((slots_[slot] ^ hash) > index_mask) continue;
      const auto index = static_cast<std::uint32_t>(slots_[slot] - 1);
      // Cells that are shorter than a word never share a hash.
      if (entries[index].hash == hash && texts[index].size() == cell.size() &&
          (cell.size() < 8 || texts[index] == cell)) {
        ++entries[index].count;
        return index;
      }
    }
    return static_cast<std::uint32_t>(insert(cell, hash, line, slot));
  }

  static std::uint64_t hash_of(std::string_view cell) {
    const auto mix = [](std::uint64_t bits) { return (bits ^ bits >> 32U) * 0x9E3779B97F4A7C15; };
    if (cell.empty()) return 0;
    std::uint64_t hash = 0;
    std::size_t at = 0;
    for (; at + 8 <= cell.size(); at += 8) hash = mix(hash ^ load_word(cell.data() + at));
    return mix(
        mix(hash ^ (load_word(cell.data() + at) & ((std::uint64_t{1} << 8 * (cell.size() - at)) - 1))));
  }

  [[gnu::noinline]] std::size_t insert(std::string_view cell, std::uint64_t hash, std::uint64_t line,
                                       std::size_t slot) {
    if (entries.size() == index_mask / 2) fail("a column has over ", entries.size(), " distinct values");
    bytes_ += sizeof(Entry) + sizeof(std::string) + cell.size();
    texts.emplace_back(cell);
    entries.push_back({hash, line, 1});
    slots_[slot] = (hash & ~index_mask) | entries.size();
    // Each collision is a mispredicted branch, so a table that is small anyway is kept sparse.
    if ((entries.size() < 2048 ? 16 : 2) * entries.size() > slots_.size()) grow();
    return entries.size() - 1;
  }

  // The top of the hash gives the place, so the slots keep their order and are copied in sequence.
  void grow() {
    const std::vector<std::uint64_t> old = std::exchange(slots_, {});
    reserve(slots_, 2 * old.size());
    slots_.resize(2 * old.size());
    --shift_;
    for (const std::uint64_t taken : old) {
      if (taken == 0) continue;
      std::size_t slot = taken >> shift_;
      while (slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = taken;
    }
  }

  static constexpr std::uint64_t index_mask = 0xFFFFFFFF;

  std::vector<Waiting> waiting_;
  std::string waiting_text_;
  // The top half of an entry's hash, and 1 more than its index. 0 is a free slot.
  std::vector<std::uint64_t> slots_ = std::vector<std::uint64_t>(64);
  unsigned shift_ = 64 - 6;
  std::size_t bytes_ = 0;
};

}  // namespace tenon::detail
