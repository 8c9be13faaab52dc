#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/image/codecs/signature.hpp"
#include "tenon/data/image/image_pairs.hpp"
#include "tenon/data/image/listing.hpp"
#include "tenon/data/table/text/cells.hpp"
#include "tenon/data/table/text/text_lines.hpp"

namespace tenon {
namespace detail {

/// The image files that a line names. Other cells, such as a row number, are passed over.
TENON_LAZY TENON_COLD std::vector<std::string> image_names(std::string_view line) {
  std::vector<std::string_view> cells;
  std::vector<std::string> most;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    split_cells(line, delimiter, cells);
    std::vector<std::string> names;
    const char* start = nullptr;
    for (const std::string_view cell : cells) {
      // Between spaces, a name runs on to the next extension, so that it may hold spaces itself.
      if (start == nullptr || delimiter != ' ') start = cell.data();
      if (has_image_extension(cell))
        names.push_back(cell_text({std::exchange(start, nullptr), cell.data() + cell.size()}));
    }
    if (names.size() > most.size() && most.size() != 2) most = std::move(names);
  }
  for (std::string& name : most) std::replace(name.begin(), name.end(), '\\', '/');
  return most;
}

/// Whether a header such as "mask,image" says that the columns are the other way round.
TENON_LAZY TENON_COLD bool names_mask_first(std::string_view header) {
  const std::string words = lower_case(header);
  const std::size_t mask = std::min({words.find("mask"), words.find("label"), words.find("annot")});
  const std::size_t image = std::min(words.rfind("image"), words.rfind("img"));
  return image != std::string::npos && mask < image && words.find_first_of(" \t,;|", mask) < image &&
         words.find("image") >= mask && words.find("img") >= mask;
}

struct ListedPair {
  std::uint64_t line;
  std::array<std::string, 2> names;
};

TENON_LAZY TENON_COLD std::vector<ListedPair> read_pair_list(TextLines<> lines) {
  std::vector<ListedPair> pairs;
  bool mask_first = false;
  while (const auto line = lines.next()) {
    if (line->find_first_not_of(" \t,;|\"") == std::string_view::npos || is_comment(*line)) continue;
    const std::vector<std::string> names = image_names(*line);
    if (names.empty() && pairs.empty()) {
      mask_first = names_mask_first(*line);
    } else if (names.size() == 2) {
      pairs.push_back({lines.number(), {names[mask_first ? 1 : 0], names[mask_first ? 0 : 1]}});
    } else {
      fail("line ", lines.number(), ": expected an image and a mask, found ", names.size(),
           " image files in '", line->substr(0, 200), "'");
    }
  }
  if (pairs.empty()) fail("expected lines that name an image and a mask, found none");
  return pairs;
}

TENON_LAZY bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored);
}

/// The shortest run of leading folders to drop so that a listed image lies under `root`. One prefix serves
/// the whole list, so that a missing mask is never replaced by a namesake from another folder.
TENON_LAZY TENON_COLD std::string foreign_prefix(const std::vector<ListedPair>& pairs,
                                                 const std::filesystem::path& root) {
  for (const ListedPair& pair : pairs) {
    const std::string& name = pair.names[0];
    for (std::size_t start = 0; start < name.size(); ++start) {
      const bool begins_part = name[start] != '/' && (start == 0 || name[start - 1] == '/');
      if (begins_part && is_file(root / name.substr(start))) return name.substr(0, start);
    }
  }
  fail("none of its images is under ", root.string(), "; the first is ", pairs.front().names[0]);
}

}  // namespace detail

TENON_LAZY_ENTRY std::vector<ImagePair> image_pairs(const std::filesystem::path& list,
                                                    const ImageListOptions& options) {
  const auto file = detail::open_file(list);
  return detail::located(file->name(), [&] {
    const std::vector<detail::ListedPair> listed = detail::read_pair_list({file, {}});
    const bool has_root = !options.root.empty();
    const std::string prefix = has_root ? detail::foreign_prefix(listed, options.root) : "";
    const std::filesystem::path base = has_root ? options.root : list.parent_path();
    std::vector<ImagePair> pairs;
    for (const detail::ListedPair& pair : listed) {
      const auto resolve = [&](const std::string& name) {
        std::filesystem::path path = base / name.substr(name.starts_with(prefix) ? prefix.size() : 0);
        if (!detail::is_file(path)) {
          const bool ascii = std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
          detail::fail("line ", pair.line, ": there is no file ", path.string(),
                       ascii ? ""
                             : "; if there seems to be, one of the two names has its accents decomposed, as "
                               "macOS writes them",
                       has_root ? "" : "; if the data set is elsewhere, give its folder as the root");
        }
        return path;
      };
      pairs.push_back({resolve(pair.names[0]), resolve(pair.names[1]), options.mask_drawn_on});
    }
    detail::check_samples(pairs.size(), [&](std::size_t i) {
      detail::located([&] { return detail::text("line ", listed[i].line); }, [&] { pairs[i].check(); });
    });
    return pairs;
  });
}

}  // namespace tenon
