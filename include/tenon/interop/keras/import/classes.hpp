#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tenon/interop/keras/import/config.hpp"

// Which class an entry of a configuration stands for, and in which type it computes.

namespace tenon::detail::keras {

/// What `class_of` puts before the class of an operation, which may have a layer's name and another meaning.
inline constexpr std::string_view operation_prefix = "keras.ops.";

inline bool is_among(const Json& value, std::initializer_list<std::string_view> words) {
  return value.is_string() && std::ranges::find(words, value.get<std::string>()) != words.end();
}

inline bool is_model(const Json& kind) { return is_among(kind, {"Sequential", "Functional", "Model"}); }

/// "layers.core.dense." for "keras.src.layers.core.dense". Null for a module that is not Keras's.
inline Json module_within_keras(const Json& module) {
  if (!module.is_string()) return {};
  const std::string path = module.get<std::string>() + '.';
  for (const std::string_view package : {"keras.src.", "keras.", "tf_keras.src.", "tf_keras."}) {
    if (path.starts_with(package)) return path.substr(package.size());
  }
  return {};
}

/// An `.h5` names no modules.
inline bool is_custom(const Json& entry) {
  return entry.contains("module") && module_within_keras(entry["module"]).is_null();
}

/// In an `.h5` from Keras 3, only the lack of `trainable` tells an operation from the layer of its name.
inline bool is_bare_operation(const Json& entry) {
  return is_among(entry["class_name"],
                  {"Add", "Subtract", "Multiply", "Average", "Concatenate", "Reshape"}) &&
         !entry.contains("module") && entry.contains(Json::json_pointer{"/inbound_nodes/0/args"}) &&
         !entry.at("config").contains("trainable");
}

/// The bare name for one of Keras's models, layers, regularizers and policies, and the full one for its other
/// classes. A class of the user's is refused even if it has the name of one of Keras's.
inline std::string class_of(const Json& entry) {
  auto kind = entry.at("class_name").get<std::string>();
  if (is_custom(entry)) fail(shown(kind), " is a custom class, whose code Tenon cannot read");
  for (const auto& [key, value] : entry.items()) {
    if (!is_among(key, {"module", "class_name", "config", "registered_name", "shared_object_id", "name",
                        "inbound_nodes", "build_config", "compile_config", "keras_version", "backend"})) {
      Config::refuse(key, value);
    }
  }
  const auto module = module_within_keras(entry.value("module", "keras")).get<std::string>();
  const std::string area = module.substr(0, module.find('.'));
  if (area == "ops" || area == "activations" || is_bare_operation(entry)) return text(operation_prefix, kind);
  const bool usual =
      is_among(area, {"", "models", "engine", "layers", "regularizers", "dtype_policies", "mixed_precision"});
  return usual || module == "applications.inception_resnet_v2." ? kind : text("keras.", module, kind);
}

inline bool is_integer_type(const Json& dtype) {
  return is_among(dtype, {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"});
}

/// Tenon computes in float32 whatever the width of Keras's floats, but has no equal of other types, or of
/// quantisation. `dtype` is a name or a policy.
inline void expect_floating(const Json& dtype) {
  Json name = dtype;
  if (dtype.is_object()) {
    const std::string kind = class_of(dtype);
    if (!is_among(kind, {"DTypePolicy", "FloatDTypePolicy", "Policy", "PolicyV1"}))
      Config::refuse("dtype", kind);
    Config policy{dtype.at("config")};
    name = policy.take("name");
    policy.ignore({"loss_scale"});
    policy.finish();
  }
  if (!name.is_null() &&
      !is_among(name, {"float16", "bfloat16", "float32", "float64", "mixed_float16", "mixed_bfloat16"})) {
    Config::refuse("dtype", name);
  }
}

}  // namespace tenon::detail::keras
