#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/io/zip.hpp"
#include "tenon/interop/keras/hdf5/reader.hpp"
#include "tenon/interop/keras/json.hpp"

namespace tenon::detail::keras {

inline std::vector<std::string> split_path(const std::string& path) {
  std::vector<std::string> pieces(1);
  for (const char letter : path) {
    if (letter == '/' || letter == '\\') {
      pieces.emplace_back();
    } else {
      pieces.back() += letter;
    }
  }
  return pieces;
}

/// "dense_2" -> ("dense", 2), and "dense" -> ("dense", 0).
inline std::pair<std::string, int> unnumbered(const std::string& name) {
  const std::size_t bar = name.rfind('_');
  const char* const end = name.data() + name.size();
  int number = 0;
  if (bar == std::string::npos || std::from_chars(&name[bar + 1], end, number).ptr != end) return {name, 0};
  return {name.substr(0, bar), number};
}

/// Any of Keras's files, told apart by content. Errors do not name the file: `located` does that.
class File {
 public:
  /// One layer of a legacy file, which lists layers and weights in order.
  struct ListedLayer {
    std::string name;
    std::vector<std::string> datasets;
  };

  File(const SharedFile& file, const ReadLimits& limits) {
    const std::string start = file->start(256);
    if (start.starts_with("PK")) {
      read_archive(file, limits);
    } else if (start.starts_with("\x89HDF\r\n\x1a\n")) {
      weights.emplace(medium_of(FileRegion::whole(file)));
    } else if (is_json(start)) {
      check_limit(file->size(), "bytes", limits.record_bytes, "record_bytes");
      read_json(file->start(file->size()));
    } else {
      fail("expected a Keras model (.keras, .h5 or .weights.h5), found ",
           start.empty() ? "an empty file" : "another format");
    }
    if (weights) {
      legacy = weights->objects.contains("model_weights") || weights->has_attribute("", "layer_names") ||
               weights->has_attribute("", "layer_names0");
      legacy ? list_legacy() : list_modern();
    }
    if (version.starts_with("0.") || version.starts_with("1."))
      fail("it is from Keras ", shown(version), ", and Tenon reads 2.0 onward");
  }

  /// The configuration, or null if the file holds only weights.
  Json model;
  std::string version;
  std::string backend;
  /// Empty for the JSON of `model.to_json()`.
  std::optional<hdf5::Reader> weights;

  bool legacy = false;
  std::vector<ListedLayer> listed;
  /// Otherwise: each weight's path as today's Keras would write it, and its real one.
  std::map<std::string, std::string> datasets;
  /// With weights or without, not counting the input.
  std::size_t layer_count = 0;

 private:
  /// An editor may have put a byte-order mark or blank lines first.
  static bool is_json(std::string_view start) {
    start.remove_prefix(std::min(start.find_first_not_of("\xEF\xBB\xBF \t\r\n"), start.size()));
    return start.starts_with('{') || start.starts_with("\"{");
  }

  void read_json(const std::string& source) {
    model = parse_json(source);
    // Keras 3 names no release, and nor does a `.keras` file's config.json. Only Keras 2 has this key.
    const char* const major = source.find("\"batch_input_shape") == std::string::npos ? "3" : "2.x";
    version = reading_json([&] { return model.value("keras_version", major); });
  }

  static hdf5::Medium medium_of(const FileRegion& region) {
    return {region.size, [region](std::uint64_t offset, std::span<char> out) {
              region.file->read(region.offset + offset, out);
            }};
  }

  /// Keras stores its weights as they are, so they are checked and then read in place. Only those of an
  /// archive that has been packed again are held whole.
  static hdf5::Medium medium_of(const ZipMember& member) {
    if (!member.deflated) {
      member.open()->skip(member.size);
      return medium_of(member.stored);
    }
    const auto whole = std::make_shared<const std::string>(text_of(member));
    return {member.size, [whole](std::uint64_t offset, std::span<char> out) {
              whole->copy(out.data(), out.size(), offset);
            }};
  }

  static std::string text_of(const ZipMember& member) {
    return member.open()->read_text(member.size, "the member");
  }

  void read_archive(const SharedFile& file, const ReadLimits& limits) {
    const ZipDirectory directory{file};
    const auto member = [&](std::string_view name, std::uint64_t limit, std::string_view setting,
                            const auto& read) {
      for (std::size_t i = 0; i < directory.size(); ++i) {
        const ZipMember found = directory.member(i);
        if (found.name != name) continue;
        return located(found.name, [&] {
          if (found.size == 0) fail("it is empty");
          check_limit(found.size, "bytes", limit, setting);
          return read(found);
        });
      }
      fail("expected a Keras model, found a ZIP archive without ", name);
    };
    model = parse_json(member("config.json", limits.record_bytes, "record_bytes", text_of));
    const Json metadata = parse_json(member("metadata.json", limits.record_bytes, "record_bytes", text_of));
    version = reading_json([&] { return metadata.at("keras_version").get<std::string>(); });
    weights.emplace(member("model.weights.h5", limits.array_bytes, "array_bytes",
                           [](const ZipMember& found) { return medium_of(found); }));
  }

  /// A long list is split over `name0`, `name1`...
  [[nodiscard]] std::vector<std::string> list(const std::string& group, const std::string& name) const {
    std::vector<std::string> all = weights->strings(group, name);
    for (int n = 0; weights->has_attribute(group, text(name, n)); ++n) {
      for (std::string& item : weights->strings(group, text(name, n))) all.push_back(std::move(item));
    }
    return all;
  }

  void list_legacy() {
    const std::string root = weights->objects.contains("model_weights") ? "model_weights" : "";
    for (const std::string& found : weights->strings("", "model_config")) model = parse_json(found);
    for (const std::string& group : {root, std::string{}}) {
      for (const std::string& found : weights->strings(group, "keras_version")) version = found;
      for (const std::string& found : weights->strings(group, "backend")) backend = found;
    }
    if (version.empty()) fail("it names no keras_version, so it is from Keras 1, and Tenon reads 2.0 onward");
    std::vector<std::string> names = list(root, "layer_names");
    layer_count = names.size();
    const std::string folder = root.empty() ? "" : root + '/';
    if (weights->objects.contains(folder + "top_level_model_weights"))
      names.emplace_back("top_level_model_weights");
    for (const std::string& name : names) {
      listed.push_back({name, list(folder + name, "weight_names")});
      for (std::string& dataset : listed.back().datasets) dataset = text(folder, name, '/', dataset);
    }
    // A model with branches lists its input too.
    layer_count -= std::min<std::size_t>(layer_count, 1);
  }

  /// Releases differ in leading underscores, and on Windows in slashes. Keras 2.12 and 2.13 also call the
  /// list of layers by another name, and number its members with gaps.
  void list_modern() {
    constexpr std::string_view old_list = "_layer_checkpoint_dependencies";
    std::map<std::string, std::set<int>> numbers;
    const auto today = [&](const std::string& path) {
      std::string result;
      std::string above;
      bool renumber = false;
      for (const std::string& piece : split_path(path)) {
        std::string name = piece == old_list ? "layers" : piece.substr(piece.starts_with('_') ? 1 : 0);
        if (std::exchange(renumber, piece == old_list)) {
          const auto [kind, number] = unnumbered(name);
          std::set<int>& seen = numbers[above + kind];
          name = numbered(kind, static_cast<int>(std::distance(seen.begin(), seen.insert(number).first)));
        }
        above += piece + '/';
        result += (result.empty() ? "" : "/") + name;
      }
      return result;
    };
    // The first round only gathers the numbers.
    for (const auto& object : weights->objects) today(object.first);
    std::set<std::string> layers;
    for (const auto& [path, is_dataset] : weights->objects) {
      const std::string name = today(path);
      if (!name.starts_with("layers/")) {
        if (is_dataset && name.starts_with("vars/")) datasets[name] = path;
        continue;
      }
      if (is_dataset) datasets[name] = path;
      if (!name.starts_with("layers/input_layer")) layers.insert(split_path(name)[1]);
    }
    layer_count = layers.size();
    if (layers.empty() && model.is_null())
      fail("expected a Sequential or Functional Keras model, found an HDF5 file without layers");
  }
};

}  // namespace tenon::detail::keras
