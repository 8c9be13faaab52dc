#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "data/files.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/io/zip.hpp"
#include "tenon/interop/keras/hdf5/image.hpp"
#include "tenon/keras.hpp"
#include "tenon/reference.hpp"

// Loading the files in fixtures/keras_files, and altering copies of them.

namespace keras_test {

using namespace tenon;
using files_test::content;
using files_test::Folder;
using files_test::Path;
using Json = nlohmann::json;
using Plain = Reference<float>;

inline Path fixture(std::string_view name) { return Path{TENON_FIXTURES} / "keras_files" / name; }

/// The configuration in a `.keras` file.
inline Json config_of(const Path& path) {
  const detail::ZipDirectory archive{detail::open_file(path)};
  for (std::size_t i = 0;; ++i) {
    const detail::ZipMember member = archive.member(i);
    if (member.name == "config.json") return Json::parse(member.open()->read_text(member.size, "it"));
  }
}

/// Against the predictions that were saved beside the fixture called `name`.
void check_predictions(const auto& model, const std::string& name) {
  const NpzReader keras{fixture(name.substr(0, name.find_first_of("._", name.find('/'))) + ".npz")};
  const auto expected = keras["output"].as<float>();
  const auto found = model.predict(keras["input"].as<float>());
  REQUIRE_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    CHECK_EQ(found.values[i], doctest::Approx(expected.data()[i]).epsilon(1e-5));
}

void check_loads(const auto& net, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    INFO(name);
    Model model{net, Plain{}};
    load_keras(model, fixture(name));
    check_predictions(model, name);
  }
}

/// A copy of an HDF5 fixture, after `change(file)`.
inline Path changed(const Folder& folder, std::string_view name, const std::function<void(hid_t)>& change) {
  Path copy = folder.write("changed", content(fixture(name)));
  change(detail::hdf5::Handle{H5Fopen(copy.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)});
  return copy;
}

/// Writes strings of fixed length, as the h5py of Keras's first years did.
inline void set_strings(hid_t file, const char* group, const char* name,
                        const std::vector<std::string>& strings) {
  constexpr std::size_t width = 24;
  std::string bytes;
  for (const std::string& item : strings) bytes += item + std::string(width - item.size(), '\0');
  const detail::hdf5::Handle type{H5Tcopy(H5T_C_S1)};
  H5Tset_size(type, width);
  const hsize_t count = strings.size();
  const detail::hdf5::Handle space{H5Screate_simple(1, &count, nullptr)};
  if (H5Aexists_by_name(file, group, name, H5P_DEFAULT) > 0)
    H5Adelete_by_name(file, group, name, H5P_DEFAULT);
  const detail::hdf5::Handle attribute{
      H5Acreate_by_name(file, group, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)};
  H5Awrite(attribute, type, bytes.data());
}

}  // namespace keras_test
