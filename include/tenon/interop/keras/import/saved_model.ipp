#pragma once

#include "tenon/interop/keras/import/saved_model.hpp"

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/interop/keras/addresses.hpp"
#include "tenon/interop/keras/import/model.hpp"

namespace tenon::detail::keras {

TENON_COLD TENON_COMPILED ImportedModel import_model(const std::filesystem::path& path, Sizes input,
                                                     const std::string& up_to,
                                                     std::string_view how_to_give_input) {
  const SharedFile source = open_file(path);
  return located(source->name(), [&] {
    const File file{source, {}};
    if (file.model.is_null())
      fail(
          "it holds only weights. Save the whole model, with model.save, or give the file of "
          "model.to_json()");
    if (input.empty()) input = reading_json([&] { return stated_input(file.model); });
    if (reading_json([&] { return is_model(file.model.at("class_name")); }) &&
        (input.empty() || std::ranges::count(input, 0) > 0))
      fail("the model leaves its input's shape open, and Tenon needs all of it. ", how_to_give_input);
    Blueprint network = ModelImporter::run(file.model, file.version, input, up_to);
    if (file.weights) addresses_in(file, network, up_to.empty());
    return ImportedModel{std::move(network), file.version, file.weights.has_value()};
  });
}

}  // namespace tenon::detail::keras
