#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "tenon/interop/keras/import/idle.hpp"
#include "tenon/interop/keras/import/shapes.hpp"
#include "tenon/interop/keras/import/tuning.hpp"

namespace tenon::detail::keras {

/// For each family of layers, the settings that carry over as they are, with their defaults. A list has an
/// entry for each axis of the window.
inline const Json& plain_settings() {
  static const Json table = Json::parse(R"({
    "Dense": {"units": 0, "use_bias": true},
    "Conv": {"filters": 0, "kernel_size": [0], "strides": [1], "dilation_rate": [1], "padding": "valid",
             "groups": 1, "use_bias": true},
    "ConvTranspose": {"filters": 0, "kernel_size": [0], "strides": [1], "dilation_rate": [1],
                      "padding": "valid", "use_bias": true},
    "DepthwiseConv": {"kernel_size": [0], "strides": [1], "dilation_rate": [1], "padding": "valid",
                      "depth_multiplier": 1, "use_bias": true},
    "SeparableConv": {"filters": 0, "kernel_size": [0], "strides": [1], "dilation_rate": [1],
                      "padding": "valid", "depth_multiplier": 1, "use_bias": true},
    "MaxPooling": {"pool_size": [2], "padding": "valid"},
    "AveragePooling": {"pool_size": [2], "padding": "valid"},
    "UpSampling": {"size": [2], "interpolation": "nearest"},
    "BatchNormalization": {"epsilon": 0.001, "center": true, "scale": true},
    "LayerNormalization": {"epsilon": 0.001, "center": true, "scale": true},
    "Rescaling": {"scale": 1.0, "offset": 0.0},
    "Embedding": {"input_dim": 0, "output_dim": 0},
    "SimpleRNN": {"units": 0, "return_sequences": false, "go_backwards": false},
    "LSTM": {"units": 0, "return_sequences": false, "go_backwards": false},
    "GRU": {"units": 0, "return_sequences": false, "go_backwards": false, "reset_after": false},
    "MultiHeadAttention": {"num_heads": 0, "key_dim": 0, "use_bias": true},
    "RepeatVector": {"n": 0},
    "GlobalAveragePooling": {}, "GlobalMaxPooling": {}, "ZeroPadding": {}, "Cropping": {}, "Normalization": {},
    "Flatten": {}, "Reshape": {}, "Permute": {}, "Dropout": {}, "SpatialDropout": {},
    "ActivityRegularization": {}
  })");
  return table;
}

inline void expect_last_axis(Config& config, const Sizes& shape) {
  const auto last = shape.size();
  config.expect("axis", {-1, last, Json::array({-1}), Json::array({last})});
}

/// Turns layers that hold no others into Parts, as the Keras of this `version` would compute them.
struct LayerImporter {
  std::string version;

  /// The settings of an activation layer. Null for any other class.
  [[nodiscard]] Json activation_layer(const std::string& kind, Config& config, const Sizes& shape) const {
    const auto not_negative = [](const char* key, const Json& value) {
      if (value < 0) Config::refuse(key, value);
      return value;
    };
    const auto leaky = [&](const Json& slope) {
      return slope == 0 ? activation("relu")
                        : activation("leaky_relu", not_negative("negative_slope", slope));
    };
    if (kind == "Activation") return named_activation(config.take("activation"), shape);
    if (kind == "Identity") return activation("linear");
    if (kind == "ELU") return activation("elu", not_negative("alpha", config.like("alpha", 1.0)));
    if (kind == "LeakyReLU") return leaky(config.like("negative_slope", config.like("alpha", 0.3)));
    if (kind == "Softmax") return expect_last_axis(config, shape), activation("softmax");
    if (kind != "ReLU") return {};
    const Json slope = config.like("negative_slope", 0.0);
    const Json most = config.take("max_value");
    if (most.is_null() || most == std::numeric_limits<double>::infinity()) return leaky(slope);
    if (most != 6 || slope != 0) Config::refuse("max_value", most);
    return activation("relu6");
  }

  [[nodiscard]] Json named_activation(const Json& given, const Sizes& shape) const {
    if (given.is_null()) return activation("linear");
    if (given.is_object() && given.at("config").is_object()) {
      Config config{given["config"]};
      const std::string kind = class_of(given);
      const Json found = activation_layer(kind, config, shape);
      if (found.is_null()) Config::refuse("activation", kind);
      take_idle_settings({.kind = kind}, config);
      config.expect("activity_regularizer", {nullptr});
      config.finish();
      return found;
    }
    if (given == "hard_sigmoid") return activation("hard_sigmoid", version.starts_with("2.") ? 0.2 : 1.0 / 6);
    if (given == "leaky_relu") return activation("leaky_relu", 0.2);
    if (given == "elu") return activation("elu", 1.0);
    if (given == "gelu" && is_among(version.substr(0, 4), {"2.0.", "2.1.", "2.2.", "2.3."}))
      fail("\"gelu\" is a custom function, since Keras ", shown(version),
           " had none, and may be an approximation");
    if (given == "swish") return activation("silu");
    for (const char* name :
         {"linear", "relu", "relu6", "tanh", "sigmoid", "softmax", "selu", "softplus", "gelu", "silu"}) {
      if (given == name) return activation(name);
    }
    Config::refuse("activation", given);
  }

  /// `part` has its kind and its place. Appends the parts that do its work, and brings `shape` up to date.
  void add(Part part, Config& config, Sizes& shape, Parts& parts) const {
    const Part follower{.kind = "", .steps = part.steps, .frozen = part.frozen};
    const auto append = [&](Part next) {
      next.output = shape = output_of(next, shape);
      size_of(next.whole_output());
      parts.push_back(std::move(next));
    };
    const auto follow = [&](const char* kind, const Json& settings, const Json& tuning = Json::object()) {
      Part next = follower;
      next.kind = kind, next.settings = settings, next.tuning = tuning;
      append(next);
    };

    // These two operations mean what the layers of their names do.
    if (is_among(part.kind, {"keras.ops.Softmax", "keras.ops.ReLU"}))
      part.kind.erase(0, operation_prefix.size());
    take_idle_settings(part, config);
    if (const Json function = activation_layer(part.kind, config, shape); !function.is_null()) {
      part.kind = "Activation", part.settings = function;
      append(part);
    } else {
      read_settings(part, config, shape);
      read_tuning(part, config);
      if (part.rank() == 1 && part.is({"ZeroPadding", "Cropping", "UpSampling"})) {
        expect_rank(shape, 2);
        follow("Reshape", {{"target_shape", {1, shape[0], shape[1]}}});
        append(as_one_row(part));
        follow("Reshape", {{"target_shape", {shape[1], shape[2]}}});
      } else {
        append(part);
      }
      if (part.is({"GlobalAveragePooling", "GlobalMaxPooling"}) && config.flag("keepdims", false)) {
        shape.insert(shape.begin(), part.rank(), 1);
        follow("Reshape", {{"target_shape", shape}});
      }
      if (part.is({"Dense"}) || part.settings.contains("kernel_size")) {
        const Json applied = named_activation(config.take("activation"), shape);
        if (applied != activation("linear")) follow("Activation", applied);
      }
    }
    const Json penalty = take_penalty(config, "activity_regularizer");
    if (!penalty.is_null() && !part.is({"ActivityRegularization"}))
      follow("ActivityRegularization", Json::object(), penalty);
    config.finish();
  }

 private:
  /// Tenon pads, crops and enlarges only images.
  static Part as_one_row(Part part) {
    Json& along = part.is({"UpSampling"}) ? part.settings["size"] : part.settings.front();
    along.insert(along.begin(), part.is({"UpSampling"}) ? Json(1) : Json::array({0, 0}));
    part.kind = part.family() + "2D";
    return part;
  }

  static Json margins(Config& config, const std::string& key, std::size_t rank) {
    const Json given = config.take(key);
    const Json axes = rank == 1 || !given.is_array() ? Json(rank, given) : given;
    Json all = Json::array();
    for (const Json& pair : axes) {
      all.push_back(pair.is_array() ? pair : Json::array({pair, pair}));
      const auto fits = [](const Json& margin) {
        return margin.is_number_unsigned() && margin <= largest_size;
      };
      if (axes.size() != rank || all.back().size() != 2 || !std::ranges::all_of(all.back(), fits))
        Config::refuse(key, given);
    }
    if (all.empty()) Config::refuse(key, given);
    return all;
  }

  static Sizes resolved(const Json& target, const Sizes& input) {
    if (!target.is_array() || target.empty() || !std::ranges::all_of(target, &Json::is_number_integer))
      Config::refuse("target_shape", target);
    auto shape = target.get<Sizes>();
    if (const auto unknown = std::ranges::find(shape, -1); unknown != shape.end()) {
      *unknown = 1;
      *unknown = size_of(input) / size_of(shape);
    }
    return shape;
  }

  void read_settings(Part& part, Config& config, const Sizes& shape) const {
    const bool has_rank =
        part.family().ends_with("Conv") || part.family().ends_with("Pooling") ||
        part.is({"ConvTranspose", "UpSampling", "ZeroPadding", "Cropping", "SpatialDropout"});
    if (!plain_settings().contains(part.family()) || has_rank != (part.rank() > 0) ||
        part.kind == "Conv1DTranspose") {
      fail(part.is({"Lambda"}) ? "a Lambda holds Python code, which Tenon neither runs nor translates"
                               : "Tenon has no layer like " + shown(part.kind));
    }
    Json& settings = part.settings;
    for (const auto& [key, example] : plain_settings()[part.family()].items()) {
      settings[key] =
          example.is_array() ? Json(config.sizes(key, part.rank(), example[0])) : config.like(key, example);
    }
    const Json padding = settings.value("padding", Json("valid"));
    if (padding != "valid" && padding != "same" && (padding != "causal" || !part.kind.ends_with("Conv1D"))) {
      Config::refuse("padding", padding);
    }

    if (part.is({"MaxPooling", "AveragePooling"}))
      settings["strides"] =
          config.none_is_default("strides").sizes("strides", part.rank(), settings["pool_size"]);
    if (part.is({"ZeroPadding"})) settings["padding"] = margins(config, "padding", part.rank());
    if (part.is({"Cropping"})) settings["cropping"] = margins(config, "cropping", part.rank());
    if (part.is({"Reshape"})) settings["target_shape"] = resolved(config.take("target_shape"), shape);
    if (part.is({"Permute"})) settings["dims"] = config.sizes("dims", shape.size(), {});
    if (part.is({"BatchNormalization", "LayerNormalization"})) expect_last_axis(config, shape);
    if (part.is({"Normalization"})) {
      config.expect("axis", {Json::array(), nullptr, -1, Json::array({-1}), Json::array({shape.size()})});
      if (const Json mean = config.take("mean"); !mean.is_null())
        part.constants = Json::array({mean, config.take("variance")});
      config.expect("variance", {nullptr});
    }
    if (part.is({"UpSampling"}) && settings["interpolation"] != "nearest") {
      // These releases interpolated between pixels' corners, not their centres.
      const bool by_corners = version.starts_with("2.2.") || version == "2.3.0" || version == "2.3.1";
      if (settings["interpolation"] != "bilinear" || by_corners)
        Config::refuse("interpolation", settings["interpolation"]);
    }
    if (part.is({"MultiHeadAttention"}))
      settings["value_dim"] = config.none_is_default("value_dim").like("value_dim", settings["key_dim"]);
    if (part.recurrent()) read_cell(part, config, shape);
  }

  void read_cell(Part& part, Config& config, const Sizes& shape) const {
    if (part.settings["go_backwards"] == true && part.settings["return_sequences"] == true) {
      fail("Tenon has no equal of go_backwards together with return_sequences, outside a Bidirectional");
    }
    for (const std::string key : {"activation", "recurrent_activation"}) {
      if (key != "activation" && part.is({"SimpleRNN"})) continue;
      part.settings[key] =
          named_activation(config.take(key, key == "activation" ? "tanh" : "sigmoid"), shape);
      if (part.settings[key]["function"] == "softmax") Config::refuse(key, "softmax");
    }
  }
};

}  // namespace tenon::detail::keras
