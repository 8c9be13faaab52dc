#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail {

inline constexpr std::string_view decimal_digits = "0123456789";

/// Lowers ASCII letters only, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& c : lowered) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lowered;
}

/// Pads every run of digits to one width, so that plain comparison puts "shard_2" before "shard_10".
TENON_LAZY std::string natural_key(std::string_view name) {
  constexpr std::size_t width = 20;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of(decimal_digits), name.size());
    if (digits > 0 && digits < width) key.append(width - digits, '0');
    key += name.substr(0, std::max<std::size_t>(digits, 1));
    name.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return key;
}

/// The entries of a folder in natural order, without the hidden ones that file managers and archivers leave.
TENON_LAZY TENON_COLD std::vector<std::filesystem::directory_entry> list_folder(
    const std::filesystem::path& folder) {
  std::map<std::string, std::filesystem::directory_entry> sorted;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{folder, error}; !error && entry != end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX") sorted.emplace(natural_key(name) + '\0' + name, *entry);
  }
  if (error) fail(folder.string(), ": cannot list the folder: ", error.message());
  std::vector<std::filesystem::directory_entry> entries;
  entries.reserve(sorted.size());
  for (const auto& named : sorted) entries.push_back(named.second);
  return entries;
}

inline bool is_folder(const std::filesystem::directory_entry& entry) {
  std::error_code ignored;
  return entry.is_directory(ignored);
}

}  // namespace tenon::detail
