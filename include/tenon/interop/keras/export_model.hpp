#pragma once

#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tenon/interop/keras/blocks.hpp"
#include "tenon/interop/keras/layout.hpp"

namespace tenon::detail::keras {

/// A network as a Functional model of standard layers, with its weights under the paths of a `.weights.h5`.
class ExportedModel {
 public:
  ExportedModel(Blueprint network, SavedArrays weights) : weights_{std::move(weights)} {
    restate_hard_sigmoids(network.parts);
    const std::string input_type = restate_truncation(network.parts) ? "int64" : "float32";
    const Layout layout{network.parts, [](const Part& /*part*/, const Part* /*previous*/) { return true; }};
    const auto name = [&](std::size_t n) {
      const Part* part = layout.nodes[n].part;
      return n == 0 ? "input" : part->name.empty() ? text(snake_case(part->kind), "_at_", n) : part->name;
    };
    const auto shape = [&](std::size_t n) {
      Json batch = n == 0 ? network.input : layout.nodes[n].part->whole_output();
      batch.insert(batch.begin(), nullptr);
      return batch;
    };
    const auto end = [&](std::size_t n) { return Json::array({name(n), 0, 0}); };

    Json layers =
        Json::array({standard("InputLayer", name(0), {{"batch_shape", shape(0)}, {"dtype", input_type}})});
    layers[0]["inbound_nodes"] = Json::array();
    std::map<std::string, int> counts;
    for (const std::size_t n : layout.keras_order()) {
      const Part& part = *layout.nodes[n].part;
      Json inputs = Json::array();
      for (const std::size_t from : layout.nodes[n].inputs) {
        inputs.push_back({{"class_name", "__keras_tensor__"},
                          {"config",
                           {{"shape", shape(from)},
                            {"dtype", from == 0 ? input_type : "float32"},
                            {"keras_history", end(from)}}}});
      }
      std::string path;
      Json entry = entry_for(part, name(n), path);
      entry["inbound_nodes"] = Json::array({call_of(part, inputs)});
      const auto kind = entry["class_name"].get<std::string>();
      groups.push_back("layers/" + numbered(snake_case(kind), counts[kind]++) + "/vars");
      add_weights(part, groups.back().substr(0, groups.back().size() - 4) + path);
      layers.push_back(std::move(entry));
    }
    model = serialized("keras.src.models.functional", "Functional",
                       {{"name", network.name},
                        {"trainable", true},
                        {"layers", layers},
                        {"input_layers", end(0)},
                        {"output_layers", end(layout.nodes.size() - 1)}});
    model["registered_name"] = "Functional";
  }

  Json model;
  std::vector<std::string> groups{"vars"};
  SavedArrays tensors;

 private:
  [[noreturn]] static void refuse(const Part& part, const std::string& why) {
    fail("the layer ", shown(part.name), " cannot be exported: Keras has no standard layer for ", why);
  }

  static Json standard(const std::string& kind, const std::string& name, Json config) {
    config["name"] = name;
    Json entry = serialized("keras.layers", kind, config);
    entry["name"] = name;
    return entry;
  }

  /// Keras 3's hard sigmoid has a steepness of 1/6. This is the factor on its input that gives another.
  static float steepening(const Json& function) {
    const bool hard = function.is_object() && function.value("function", "") == "hard_sigmoid";
    const float factor = hard ? 6 * function["parameter"].get<float>() : 1;
    return std::abs(factor - 1) < 1e-6F ? 1 : factor;
  }

  static void restate_hard_sigmoids(Parts& parts) {
    for (auto part = parts.begin(); part != parts.end(); ++part) {
      for (Parts& branch : part->branches) restate_hard_sigmoids(branch);
      if (const float factor = steepening(part->settings); factor != 1) {
        const Part scaling{.kind = "Rescaling",
                           .settings = {{"scale", factor}, {"offset", 0.0}},
                           .steps = part->steps,
                           .output = part->output};
        part = parts.insert(part, scaling) + 1;
      }
    }
  }

  /// Whether the network starts by truncating. An input of integers does that, and a Rescaling makes them
  /// floats again.
  static bool restate_truncation(Parts& parts) {
    if (parts.empty() || !parts[0].is({"Truncate"})) return false;
    parts[0].kind = "Rescaling";
    parts[0].settings = {{"scale", 1.0}, {"offset", 0.0}};
    return true;
  }

  static Json activation_layer(const Json& settings, const std::string& name) {
    const Json& function = settings["function"];
    if (function == "leaky_relu")
      return standard("LeakyReLU", name, {{"negative_slope", settings["parameter"]}});
    if (function == "elu") return standard("ELU", name, {{"alpha", settings["parameter"]}});
    return standard("Activation", name, {{"activation", function}});
  }

  static Json plain_entry(const Part& part, const std::string& name) {
    if (part.is({"Activation"})) return activation_layer(part.settings, name);
    if (part.kind[0] < 'A' || part.kind[0] > 'Z' || part.is({"SpatialDropout3D", "Truncate"}))
      refuse(part, shown(part.kind));
    Json config = part.settings;
    config.erase("use_causal_mask");
    // Some releases' SpatialDropout does not take this key.
    if (part.frozen && !part.is({"SpatialDropout"})) config["trainable"] = false;
    for (const auto& [key, value] : part.tuning.items()) {
      config[key] = key.ends_with("_regularizer") ? serialized("keras.regularizers", "L1L2", value) : value;
    }
    if (config.contains("dilation_rate") && config["dilation_rate"] != Sizes(part.rank(), 1) &&
        config["strides"] != Sizes(part.rank(), 1)) {
      refuse(part, "a stride together with a dilation");
    }
    if (!part.recurrent()) return standard(part.kind, name, config);

    if (steepening(config["activation"]) != 1) refuse(part, "this CellActivation");
    if (config["go_backwards"] == true && config["return_sequences"] == true)
      refuse(part, "a reversed layer that returns sequences");
    for (const char* key : {"activation", "recurrent_activation"}) {
      if (!config.contains(key)) continue;
      if (!config[key].contains("function")) refuse(part, text("its ", key));
      const Json function = activation_layer(config[key], text(name, '_', key));
      config[key] = function["config"].value("activation", function);
    }
    if (!part.is({"Bidirectional"})) return standard(part.kind, name, config);
    const auto inner = config["layer"].get<std::string>();
    config.erase("layer");
    return standard(part.kind, name,
                    {{"layer", standard(inner, name + "_half", config)}, {"trainable", !part.frozen}});
  }

  /// `path` leads from the entry's group to that of the layer within any wrappers.
  static Json entry_for(const Part& part, const std::string& name, std::string& path) {
    const bool by_channel = part.is({"Activation", "Dense", "Rescaling", "Dropout", "ActivityRegularization",
                                     "Normalization", "BatchNormalization", "LayerNormalization"}) ||
                            !part.branches.empty();
    const std::size_t wrappers = by_channel ? 0 : part.steps.size();
    if (wrappers > 0 && part.is({"MultiHeadAttention"})) refuse(part, "attention within TimeDistributed");
    Json entry = plain_entry(part, name + std::string(wrappers, '_'));
    for (std::size_t level = wrappers; level-- > 0; path += "layer/") {
      entry = standard("TimeDistributed", name + std::string(level, '_'),
                       {{"layer", entry}, {"trainable", !part.frozen}});
    }
    return entry;
  }

  static Json call_of(const Part& part, const Json& inputs) {
    Json call{{"args", part.branches.empty() ? inputs : Json::array({inputs})}, {"kwargs", Json::object()}};
    if (part.is({"MultiHeadAttention"})) {
      call["args"].push_back(inputs[0]);
      call["kwargs"]["use_causal_mask"] = part.settings["use_causal_mask"];
    }
    return call;
  }

  void add_weights(const Part& part, const std::string& group) {
    const std::vector<Slot> slots = slots_of(part);
    const float factor = steepening(part.settings.value("recurrent_activation", Json{}));
    for (std::size_t i = 0; i < slots.size(); ++i) {
      // The one slot that Tenon lacks is a Normalization's count.
      SavedArray array = i < part.weight_count
                             ? weights_[part.first_weight + i].second
                             : SavedArray::of(dtype_of<float>(), {}, std::string(sizeof(float), '\0'));
      if (factor != 1) array = with_gates_scaled(array, part.settings["units"].get<std::size_t>(), factor);
      tensors.emplace_back(group + slots[i].path, std::move(array));
    }
  }

  /// In an LSTM and in a GRU, the third block of columns is the candidate's and the rest are gates.
  static SavedArray with_gates_scaled(const SavedArray& array, std::size_t units, float factor) {
    return reworked(array, [=, columns = array.shape.back()](std::vector<float>& values) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (i % columns / units != 2) values[i] *= factor;
      }
    });
  }

  SavedArrays weights_;
};

}  // namespace tenon::detail::keras
