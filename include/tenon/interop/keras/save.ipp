#pragma once

#include "tenon/interop/keras/save.hpp"

#include <filesystem>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/data/io/zip_writer.hpp"
#include "tenon/interop/keras/blueprint_builder.hpp"
#include "tenon/interop/keras/export_model.hpp"
#include "tenon/interop/keras/hdf5/image.hpp"

namespace tenon::detail::keras {

TENON_COLD TENON_COMPILED void save(const std::filesystem::path& path, NetworkWalk network,
                                    SavedArrays weights, const Compilation* compilation) {
  AtomicFile file{path};
  if (path.extension() != ".keras") file.fail("Keras opens it only if its name ends in .keras");
  for (const auto& [name, array] : weights) {
    if (const auto bad = array.first_non_finite(dtype_of<float>()))
      file.fail(text("the weight ", name, " holds ", *bad));
  }
  ExportedModel exported = located(
      path.string(), [&] { return ExportedModel{BlueprintBuilder::run(network), std::move(weights)}; });
  if (compilation != nullptr) {
    const auto& [optimizer, loss] = *compilation;
    exported.model["compile_config"] = {
        {"optimizer", serialized("keras.optimizers", optimizer.kind, json_of(optimizer.settings))},
        {"loss", serialized("keras.losses", loss.kind, json_of(loss.settings))}};
  }

  const std::string metadata = Json{{"keras_version", "3.0.0"}}.dump();
  const std::string config = exported.model.dump();
  hdf5::Image image{exported.groups, exported.tensors};
  NpzArchive archive{file};
  for (const auto& [name, bytes] : {std::pair{"metadata.json", &metadata}, {"config.json", &config}})
    archive.add(name, zip_source_buffer(archive.get(), bytes->data(), bytes->size(), 0), false, "");
  const auto next = [&image](std::string& chunk) { chunk = image.next(); };
  archive.add("model.weights.h5", image.size(), [next] { return next; }, "");
  archive.close();
  file.commit();
}

}  // namespace tenon::detail::keras
