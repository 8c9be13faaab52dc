#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/file_format.hpp"
#include "tenon/data/image/codecs/signature.hpp"
#include "tenon/data/io/folder.hpp"
#include "tenon/data/records/record_stream.hpp"

namespace tenon {
namespace detail {

TENON_LAZY TENON_COLD std::optional<FileFormat> format_by_content(std::string_view start) {
  if (starts_as_record(start)) return FileFormat::tfrecord;
  if (start.starts_with(npy_magic)) return FileFormat::npy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return FileFormat::npz;
  const std::string_view image = image_format(start);
  if (image == "PNG") return FileFormat::png;
  if (image == "JPEG") return FileFormat::jpeg;
  if (image == "BMP") return FileFormat::bmp;
  if (image == "GIF") return FileFormat::gif;
  if (image == "WebP") return FileFormat::webp;
  if (start.size() >= 4 && start[0] == 0 && start[1] == 0 && start[2] >= 0x08 && start[2] <= 0x0e)
    return FileFormat::idx;
  return std::nullopt;
}

TENON_LAZY TENON_COLD std::optional<FileFormat> format_by_name(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  if (name.ends_with(".npy")) return FileFormat::npy;
  if (name.ends_with(".npz")) return FileFormat::npz;
  if (name.ends_with(".png")) return FileFormat::png;
  if (name.ends_with(".jpg") || name.ends_with(".jpeg")) return FileFormat::jpeg;
  if (name.ends_with(".bmp")) return FileFormat::bmp;
  if (name.ends_with(".gif")) return FileFormat::gif;
  if (name.ends_with(".webp")) return FileFormat::webp;
  if (name.ends_with(".csv") || name.ends_with(".tsv") || name.ends_with(".txt")) return FileFormat::table;
  if (name.find("-ubyte") != std::string::npos) return FileFormat::idx;
  if (name.find(".tfrec") != std::string::npos) return FileFormat::tfrecord;
  return std::nullopt;
}

}  // namespace detail

TENON_COLD TENON_COMPILED FileFormat file_format(const std::filesystem::path& path) {
  const auto file = detail::open_file(path);
  return detail::located(file->name(), [&] {
    const auto named = detail::format_by_name(path);
    std::string start = file->start(256);
    if (const auto format = detail::format_by_content(start)) return *format;
    // Text such as "80" or "x^2" can start as ZLIB does.
    if (detail::starts_as_gzip(start) ||
        (detail::starts_as_zlib(start) && start[0] == 'x' && named != FileFormat::table)) {
      start.resize(256);
      start.resize(detail::open_record_stream(file)->read(start));
      if (const auto format = detail::format_by_content(start)) return *format;
    }
    if (named) return *named;
    if (const std::string_view image = detail::image_format(start); !image.empty())
      throw Unsupported{detail::text("this is an image in ", image, " format, which is not supported")};
    if (start.empty()) return FileFormat::tfrecord;
    if (start.find('\0') == std::string::npos || start.starts_with("\xff\xfe")) return FileFormat::table;
    detail::fail("expected an NPY, NPZ, IDX, TFRecord or image file or a table, found another format");
  });
}

}  // namespace tenon
