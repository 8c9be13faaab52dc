#pragma once

#include <algorithm>
#include <string>

#include "tenon/interop/keras/import/classes.hpp"

// The settings of a layer that matter only in training.

namespace tenon::detail::keras {

inline Json strengths_in(Config& config) {
  return {{"l1", config.none_is_default("l1").like("l1", 0.0)},
          {"l2", config.none_is_default("l2").like("l2", 0.0)}};
}

/// Null if there is none.
inline Json take_penalty(Config& layer, const std::string& key) {
  const Json regularizer = layer.take(key);
  if (regularizer.is_null()) return {};
  if (!regularizer.is_object() || !is_among(class_of(regularizer), {"L1", "L2", "L1L2"}))
    Config::refuse(key, regularizer);
  Config config{regularizer.at("config")};
  Json strengths = strengths_in(config);
  config.finish();
  return strengths;
}

/// Notes the initializers that are not Keras's defaults, which are also Tenon's.
inline void read_initializers(Part& part, Config& config) {
  // For each spelling of a default: its weights, its class, and its settings other than None.
  static const Json defaults = Json::parse(R"([
    [["kernel", "depthwise", "pointwise"], "GlorotUniform", {}],
    [["kernel", "depthwise", "pointwise"], "VarianceScaling",
     {"scale": 1, "mode": "fan_avg", "distribution": "uniform"}],
    [["recurrent"], "Orthogonal", {"gain": 1}],
    [["recurrent"], "OrthogonalInitializer", {"gain": 1}],
    [["embeddings"], "RandomUniform", {"minval": -0.05, "maxval": 0.05}],
    [["bias", "beta", "moving_mean"], "Zeros", {}],
    [["gamma", "moving_variance"], "Ones", {}]
  ])");
  for (const std::string weight : {"kernel", "depthwise", "pointwise", "recurrent", "embeddings", "bias",
                                   "beta", "gamma", "moving_mean", "moving_variance"}) {
    const Json given = config.take(weight + "_initializer");
    const auto matches = [&](const Json& usual) {
      if (!given.is_object() || is_custom(given) || std::ranges::count(usual[0], Json(weight)) == 0)
        return false;
      Json settings = Json::object();
      for (const auto& [key, value] : given.at("config").items()) {
        if (!value.is_null() && key != "seed" && key != "dtype") settings[key] = value;
      }
      return given.at("class_name") == usual[1] && settings == usual[2];
    };
    if (!given.is_null() && std::ranges::none_of(defaults, matches))
      part.initializers.push_back(weight + "_initializer");
  }
  if (part.is({"LSTM"}) && !config.flag("unit_forget_bias", true))
    part.initializers.emplace_back("unit_forget_bias=False");
}

inline void read_tuning(Part& part, Config& config) {
  Json& tuning = part.tuning;
  if (part.is({"Dropout", "SpatialDropout"})) tuning["rate"] = config.like("rate", 0.0);
  if (part.is({"BatchNormalization"})) tuning["momentum"] = config.like("momentum", 0.99);
  if (part.is({"MultiHeadAttention"})) tuning["dropout"] = config.like("dropout", 0.0);
  if (part.is({"ActivityRegularization"})) tuning = strengths_in(config);

  const auto drop = [&](const std::string& key, bool matters) {
    const Json value = config.take(key);
    if (matters && !value.is_null() && value != 0 && value != false) part.dropped.push_back(key);
  };
  if (part.recurrent()) {
    for (const char* key : {"dropout", "recurrent_dropout"}) drop(key, !part.never_trains);
  }
  if (part.is({"Dropout", "SpatialDropout"})) drop("noise_shape", !part.never_trains);
  if (part.is({"BatchNormalization"})) drop("synchronized", !part.frozen);
  // Keras also applies this one to the queries, keys and values.
  if (part.is({"MultiHeadAttention"})) drop("activity_regularizer", true);
  if (!slots_of(part).empty()) {
    for (const std::string weight : {"kernel", "depthwise", "pointwise", "recurrent", "embeddings", "bias"}) {
      const Json penalty = take_penalty(config, weight + "_regularizer");
      const bool unused = weight == "bias" && !part.settings.value("use_bias", true);
      if (!penalty.is_null() && !unused) tuning[weight + "_regularizer"] = penalty;
      drop(weight + "_constraint", !part.frozen && !unused);
    }
  }
  if (part.is({"BatchNormalization", "LayerNormalization"})) {
    for (const char* key : {"gamma_regularizer", "beta_regularizer", "gamma_constraint", "beta_constraint"})
      drop(key, !part.frozen);
  }
  if (!slots_of(part).empty() || part.is({"LayerNormalization"})) read_initializers(part, config);
  if (!part.constants.is_null()) part.initializers.emplace_back("mean and variance");

  const bool drops_out = tuning.value("rate", 0.0) > 0 || tuning.value("dropout", 0.0) > 0;
  if (part.never_trains && (drops_out || (part.is({"BatchNormalization"}) && !part.frozen)))
    part.dropped.emplace_back("training=False");
}

}  // namespace tenon::detail::keras
