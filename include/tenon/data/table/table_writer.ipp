#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/table/table_writer.hpp"

namespace tenon {
namespace detail {

TENON_COLD TENON_COMPILED std::string heading_cell(std::string_view name) {
  std::string cell = name.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : name) cell.append(c == '"' ? 2 : 1, c);
  return cell.empty() || cell.find_first_of(",;| \t\r\n\"#") != std::string::npos ? '"' + cell + '"' : cell;
}

}  // namespace detail

TENON_LAZY_ENTRY void write_table(const std::filesystem::path& path, const ArrayRef& array,
                                  const TableStyle& style) {
  AtomicFile file{path};
  const auto& shape = array.shape();
  if (shape.empty() || shape.size() > 2)
    file.fail("expected shape (rows, columns), found " + detail::shape_text(shape));
  const std::size_t width = shape.size() == 2 ? shape[1] : 1;
  if (!style.columns.empty() && style.columns.size() != width) {
    file.fail(detail::text("expected ", width, " column names, found ", style.columns.size()));
  }
  if (std::string_view{",;|\t "}.find(style.delimiter) == std::string_view::npos) {
    file.fail("expected a comma, semicolon, bar, tab or space as the delimiter");
  }
  std::size_t written = 0;
  const auto put = [&](std::string cell) {
    file.write(cell += ++written % width == 0 ? '\n' : style.delimiter);
  };
  for (const std::string& name : style.columns) put(detail::heading_cell(name));
  detail::visit_dtype(array.dtype(), [&]<class Stored>(Stored /*type*/) {
    for (std::size_t i = 0; i < array.bytes().size() / sizeof(Stored); ++i) {
      put(detail::number_text(detail::load_stored<Stored>(array.bytes().data(), i)));
    }
  });
  file.commit();
}

}  // namespace tenon
