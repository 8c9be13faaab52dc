// Describes a data file, and checks all of it for damage: inspect [--json] FILE

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/flags.hpp"
#include "support/table_report.hpp"
#include "tenon/data.hpp"

using namespace tenon;
using std::filesystem::path;

namespace {

struct Report {
  Json content;
  std::string failure{};  // Set if the file as a whole is unsound, even though there is something to show.
};

template <class T>
Json head_of(const xt::xarray<T>& array) {
  Json head = Json::array();
  for (std::size_t i = 0; i < std::min(head_size, array.size()); ++i)
    head.push_back(json_number(array.data()[i]));
  return head;
}

template <class T>
Json describe(const std::string& name, const xt::xarray<T>& array) {
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  return {{"name", name}, {"dtype", dtype_of<T>().name()}, {"shape", shape}, {"head", head_of(array)}};
}

Json head_of(const StoredArray& array) {
  switch (array.dtype().kind) {
    case 'b': return head_of(array.head<bool>(head_size));
    case 'i': return head_of(array.head<std::int64_t>(head_size));
    case 'u': return head_of(array.head<std::uint64_t>(head_size));
    default: return head_of(array.head<double>(head_size));
  }
}

Report describe_arrays(const std::vector<StoredArray>& arrays) {
  Report report{{{"arrays", Json::array()}}};
  std::size_t refused = 0;
  for (const StoredArray& array : arrays) {
    Json entry{{"name", array.name()}};
    try {
      entry.update({{"dtype", array.dtype().name()}, {"shape", array.shape()}, {"head", head_of(array)}});
    } catch (const Unsupported& error) {
      entry["error"] = error.what();
      if (++refused == arrays.size()) report.failure = error.what();
    } catch (const Error& error) {
      entry["error"] = report.failure = error.what();
    }
    report.content["arrays"].push_back(entry);
  }
  return report;
}

// The names of a record's features, or none if it is not an Example.
std::vector<std::string_view> feature_names(const Record& record) {
  try {
    const SequenceExample example{record};
    std::vector<std::string_view> names = example.context.keys();
    for (const std::string_view name : example.sequences.keys()) names.push_back(name);
    return names;
  } catch (const Error&) {
    return {};
  }
}

Report describe_records(const path& file) {
  std::size_t count = 0;
  std::set<std::string> features;
  for (const Record& record : TfRecordReader{file}) {
    ++count;
    for (const std::string_view name : feature_names(record)) features.emplace(name);
  }
  return {{{"records", count}, {"features", features}}};
}

Report describe_table(const path& file, const TableOptions& options) {
  return {{{"arrays", Json::array({describe_frame(file.stem().string(), read_frame(file, options))})}}};
}

Report describe_image(const path& file) {
  const std::string name = file.stem().string();
  const Json entry = image_dtype(file).bytes == 2
                         ? describe(name, read_image<std::uint16_t>(file, Channels::as_stored))
                         : describe(name, read_image(file, Channels::as_stored));
  return {{{"arrays", Json::array({entry})}}};
}

Report describe_file(const path& file, const TableOptions& options, bool has_options) {
  const FileFormat format = file_format(file);
  if (has_options && format != FileFormat::table)
    throw Error{file.string() + ": it is no table, so it takes no table options"};
  switch (format) {
    case FileFormat::npy: return describe_arrays({open_npy(file)});
    case FileFormat::idx: return describe_arrays({open_idx(file)});
    case FileFormat::npz: {
      const NpzReader npz{file};
      return describe_arrays(std::vector<StoredArray>(npz.begin(), npz.end()));
    }
    case FileFormat::tfrecord: return describe_records(file);
    case FileFormat::table: return describe_table(file, options);
    default: return describe_image(file);
  }
}

void print_for_people(const Json& content) {
  if (content.contains("records")) {
    std::cout << content["records"] << " records with features " << spelled(content["features"]) << '\n';
    return;
  }
  if (content["arrays"].empty()) std::cout << "no arrays\n";
  for (const Json& array : content["arrays"]) {
    if (array.contains("fields")) return print_frame(array);
    std::cout << spelled(array["name"]) << '\n';
    for (const auto& field : array.items()) {
      if (field.key() != "name") std::cout << "  " << field.key() << ": " << spelled(field.value()) << '\n';
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  bool json = false;
  TableOptions options;
  Repeated<std::uint64_t> ignored_lines;
  Repeated<std::string> categories;
  std::vector<std::string> files;
  const auto given =
      parse_flags(argc, argv,
                  "Describes an NPY, NPZ, IDX or TFRecord file, an image or a table: inspect FILE\n"
                  "All flags but --json are as in TableOptions, for a table that is ambiguous.",
                  {{"json", json, "Print JSON"},
                   {"delimiter", options.delimiter, "The character between cells"},
                   {"decimal", options.decimal, "The decimal mark"},
                   {"header", options.header, "Whether the first row names the columns"},
                   {"skip-lines", options.skip_lines, "How many lines to pass over at the top"},
                   {"day-first", options.day_first, "Whether 01/02/2024 is in February"},
                   {"ignore-lines", ignored_lines, "Lines to pass over, as in 2,15"},
                   {"comments", options.comments, "Whether lines that start with # are comments"},
                   {"row-names", options.row_names, "Whether each row starts with a label to leave out"},
                   {"total-row", options.total_row, "Whether a last row such as Total is a summary"},
                   {"category", categories, "A column to read as categories"}},
                  &files);
  if (files.size() != 1) {
    std::cerr << "error: expected one file\nTry " << argv[0] << " --help\n";
    return 2;
  }
  options.ignore_lines = ignored_lines.values;
  for (const std::string& name : categories.values) options.types.push_back({name, ColumnType::category});

  const bool has_options = std::ranges::any_of(given, [](std::string_view flag) { return flag != "json"; });
  const Report report = describe_file(files[0], options, has_options);
  if (json) {
    std::cout << spelled(report.content) << '\n';
  } else {
    print_for_people(report.content);
  }
  if (!report.failure.empty()) throw Error{report.failure};
  return 0;
} catch (const std::exception& error) {
  std::cerr << "inspect: " << error.what() << '\n';
  return 1;
}
