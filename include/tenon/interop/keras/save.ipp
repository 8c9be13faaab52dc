#pragma once

#include "tenon/interop/keras/save.hpp"

#include <cstddef>
#include <exception>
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

/// The weights' member of the archive, which libzip reads through once.
struct WeightsMember {
  hdf5::Image image;
  std::string chunk{};
  std::size_t used = 0;
  std::exception_ptr failure{};

  static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& member = *static_cast<WeightsMember*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: return describe_source(data, member.image.size());
      case ZIP_SOURCE_READ: return member.read(static_cast<char*>(data), size);
      case ZIP_SOURCE_ERROR: return -1;
      default: return 0;  // Opening, closing and freeing.
    }
  }

  zip_int64_t read(char* out, std::size_t most) try {
    if (used == chunk.size()) chunk = image.next(), used = 0;
    const std::size_t count = chunk.copy(out, most, used);
    used += count;
    return static_cast<zip_int64_t>(count);
  } catch (...) {
    failure = std::current_exception();  // It must not unwind through C.
    return -1;
  }
};

TENON_COLD TENON_COMPILED void save(const std::filesystem::path& path, NetworkWalk network,
                                    SavedArrays weights, const Compilation* compilation) {
  AtomicFile file{path};
  if (path.extension() != ".keras") file.fail("Keras opens it only if its name ends in .keras");
  for (const auto& [name, array] : weights) {
    if (const auto bad = array.first_non_finite<float>())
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
  WeightsMember member{{exported.groups, exported.tensors}};
  NpzArchive archive{file};
  for (const auto& [name, bytes] : {std::pair{"metadata.json", &metadata}, {"config.json", &config}})
    archive.add(name, zip_source_buffer(archive.get(), bytes->data(), bytes->size(), 0), false, "");
  archive.add("model.weights.h5", zip_source_function(archive.get(), WeightsMember::serve, &member), false,
              "");
  try {
    archive.close();
  } catch (const Error&) {
    std::rethrow_exception(member.failure ? member.failure : std::current_exception());
  }
  file.commit();
}

}  // namespace tenon::detail::keras
