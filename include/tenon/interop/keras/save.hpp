#pragma once

#include <cstddef>
#include <exception>
#include <filesystem>
#include <string>
#include <utility>

#include "tenon/data/arrays/npz_writer.hpp"
#include "tenon/interop/keras/export_model.hpp"
#include "tenon/interop/keras/hdf5/image.hpp"
#include "tenon/interop/keras/load.hpp"

namespace tenon {
namespace detail::keras {

inline Json optimizer(const char* kind, double learning_rate, Json config) {
  config["learning_rate"] = learning_rate;
  return serialized("keras.optimizers", kind, config);
}
inline Json compiled(const SGD& o) { return optimizer("SGD", o.learning_rate, {}); }
inline Json compiled(const MomentumSGD& o) {
  return optimizer("SGD", o.learning_rate, {{"momentum", o.momentum}, {"nesterov", o.nesterov}});
}
inline Json compiled(const Adam& o) {
  return optimizer("Adam", o.learning_rate,
                   {{"beta_1", o.beta_1}, {"beta_2", o.beta_2}, {"epsilon", o.epsilon}});
}
inline Json compiled(const AdamW& o) {
  Json config = compiled(o.adam())["config"];
  config["weight_decay"] = o.weight_decay;
  return optimizer("AdamW", o.learning_rate, config);
}
template <OneOf<RMSprop, Adadelta> Rule>
Json compiled(const Rule& o) {
  return optimizer(Rule::name.data(), o.learning_rate, {{"rho", o.rho}, {"epsilon", o.epsilon}});
}

inline Json loss(const char* kind, const Json& config = Json::object()) {
  return serialized("keras.losses", kind, config);
}
inline Json compiled(const MeanSquaredError& /*given*/) { return loss("MeanSquaredError"); }
inline Json compiled(const MeanAbsoluteError& /*given*/) { return loss("MeanAbsoluteError"); }
inline Json compiled(const Dice& /*given*/) { return loss("Dice"); }
inline Json compiled(const Huber& given) { return loss("Huber", {{"delta", given.delta}}); }
template <class... Options>
Json compiled(const BinaryCrossEntropy<Options...>& given) {
  return loss("BinaryCrossentropy", {{"from_logits", !given.replaces_sigmoid}});
}
template <class... Options>
Json compiled(const CrossEntropy<Options...>& given) {
  Json config{{"from_logits", !given.replaces_softmax}};
  if (given.ignore_label) config["ignore_class"] = *given.ignore_label;
  return loss(has_option<OneHot, Options...> ? "CategoricalCrossentropy" : "SparseCategoricalCrossentropy",
              config);
}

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

inline void save(const std::filesystem::path& path, Blueprint network, SavedArrays weights,
                 const Json& compilation) {
  AtomicFile file{path};
  if (path.extension() != ".keras") file.fail("Keras opens it only if its name ends in .keras");
  for (const auto& [name, array] : weights) {
    if (const auto bad = array.first_non_finite<float>())
      file.fail(text("the weight ", name, " holds ", *bad));
  }
  ExportedModel exported =
      located(path.string(), [&] { return ExportedModel{std::move(network), std::move(weights)}; });
  if (!compilation.is_null()) exported.model["compile_config"] = compilation;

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

}  // namespace detail::keras

/// Writes a whole `.keras` model, of standard layers only, for Keras 3's `load_model`. If this fails, the old
/// file is still whole.
template <class M>
void save_keras(const M& model, const std::filesystem::path& path) {
  detail::keras::save(path, detail::keras::Describer::run(model), model.store()->arrays(), {});
}

/// The same, already compiled, so that `fit` can follow at once. The optimizer's state starts afresh.
template <class M, Optimizer Rule, Loss LossFunction>
void save_keras(const M& model, const std::filesystem::path& path, const Rule& optimizer,
                const LossFunction& loss) {
  using detail::keras::compiled;
  detail::keras::save(path, detail::keras::Describer::run(model), model.store()->arrays(),
                      {{"optimizer", compiled(optimizer)}, {"loss", compiled(loss)}});
}

}  // namespace tenon
