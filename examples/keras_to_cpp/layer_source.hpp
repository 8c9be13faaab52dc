#pragma once

#include <map>
#include <string>
#include <vector>

#include "keras_to_cpp/source_text.hpp"
#include "tenon/interop/keras/part.hpp"

// One layer as a C++ expression. Options and tunables that have their default values are left out.

namespace keras_to_cpp {

using tenon::detail::text;
using tenon::detail::keras::Json;
using tenon::detail::keras::Part;
using tenon::detail::keras::Sizes;
using Words = std::vector<std::string>;

inline std::string numbers(const Sizes& sizes) {
  Words words;
  for (const auto size : sizes) words.push_back(text(size));
  return joined(words);
}

inline std::string tunable(const char* name, const Json& value, float usual) {
  return value.get<float>() == usual ? "" : text('.', name, " = ", literal(value.get<float>()));
}

inline std::string strengths(const Json& penalty) {
  return joined({tunable("l1", penalty["l1"], 0), tunable("l2", penalty["l2"], 0)});
}

struct Expression {
  std::string type;
  Words options{};
  Words tunables{};

  [[nodiscard]] std::string spelled() const {
    const std::string arguments = joined(options);
    return text(type, arguments.empty() ? "" : '<' + arguments + '>', '{', joined(tunables), '}');
  }
};

inline Expression activation_source(const Json& settings) {
  static const std::map<std::string, const char*> types{
      {"linear", "Linear"},   {"relu", "ReLU"},       {"relu6", "ReLU6"}, {"tanh", "Tanh"},
      {"sigmoid", "Sigmoid"}, {"softmax", "Softmax"}, {"selu", "SELU"},   {"softplus", "Softplus"},
      {"gelu", "GELU"},       {"silu", "SiLU"}};
  const auto function = settings["function"].get<std::string>();
  const Json& parameter = settings["parameter"];
  if (function == "leaky_relu") return {"LeakyReLU", {}, {tunable("negative_slope", parameter, 0.3F)}};
  if (function == "elu") return {"ELU", {}, {tunable("alpha", parameter, 1)}};
  if (function == "hard_sigmoid") return {"HardSigmoid", {}, {tunable("steepness", parameter, 1.0F / 6)}};
  return {types.at(function)};
}

class LayerSource {
 public:
  explicit LayerSource(const Part& part) : part_{part} {}

  [[nodiscard]] std::string spelled() const {
    if (part_.recurrent()) return recurrent();
    if (part_.settings.contains("kernel_size")) return convolution().spelled();
    return (part_.rank() > 0 ? over_image() : other()).spelled();
  }

 private:
  [[nodiscard]] Json setting(const char* key) const { return part_.settings.value(key, Json{}); }
  [[nodiscard]] std::string number(const char* key) const {
    return setting(key).is_null() ? "" : text(setting(key).get<int>());
  }
  [[nodiscard]] std::string option_if(const char* key, const Json& value, const std::string& option) const {
    return setting(key) == value ? option : "";
  }
  [[nodiscard]] std::string no_bias() const { return option_if("use_bias", false, "NoBias"); }
  [[nodiscard]] std::string padding() const {
    return option_if("padding", "same", "Same") + option_if("padding", "causal", "Causal");
  }

  [[nodiscard]] std::string per_axis(const char* option, const char* key, const Json& usual) const {
    if (setting(key) == usual) return "";
    auto sizes = setting(key).get<Sizes>();
    if (sizes.front() == sizes.back()) sizes.resize(1);
    return text(option, '<', numbers(sizes), '>');
  }

  /// "2" or "2, Width<3>"
  [[nodiscard]] std::string height_and_width(const char* key) const {
    const auto sizes = setting(key).get<Sizes>();
    return text(sizes.front(), sizes.front() == sizes.back() ? "" : text(", Width<", sizes.back(), '>'));
  }

  [[nodiscard]] Words penalties(const Words& weights) const {
    Words all;
    for (const std::string& weight : weights) {
      const std::string key = weight + "_regularizer";
      if (!part_.tuning.contains(key)) continue;
      const std::string member = weight == "depthwise" && part_.is({"DepthwiseConv"}) ? "kernel" : weight;
      all.push_back(text('.', member, "_penalty = {", strengths(part_.tuning[key]), '}'));
    }
    return all;
  }

  [[nodiscard]] Expression convolution() const {
    const Json ones = Sizes(part_.rank(), 1);
    const bool grouped = setting("groups") > 1;
    const bool by_channel = part_.is({"DepthwiseConv", "SeparableConv"});
    return {(grouped ? "Grouped" : "") + part_.kind,
            {number("filters"), grouped ? number("groups") : "", per_axis("Kernel", "kernel_size", {}),
             per_axis("Stride", "strides", ones), per_axis("Dilation", "dilation_rate", ones), padding(),
             setting("depth_multiplier") > 1 ? text("DepthMultiplier<", number("depth_multiplier"), '>') : "",
             no_bias()},
            penalties(by_channel ? Words{"depthwise", "pointwise", "bias"} : Words{"kernel", "bias"})};
  }

  [[nodiscard]] Expression over_image() const {
    if (part_.is({"SpatialDropout"}))
      return {"SpatialDropout", {}, {tunable("rate", part_.tuning["rate"], -1)}};
    if (part_.is({"UpSampling"}))
      return {part_.kind, {height_and_width("size"), option_if("interpolation", "bilinear", "Bilinear")}};
    if (part_.is({"ZeroPadding", "Cropping"})) {
      const Json& margins = part_.settings.front();
      const bool even = margins[0] == margins[1] && margins[0][0] == margins[0][1];
      return {part_.kind, even ? Words{margins[0][0].dump()}
                               : Words{numbers(margins[0].get<Sizes>()), numbers(margins[1].get<Sizes>())}};
    }
    const std::string pool = std::string{part_.kind}.erase(part_.kind.find("ing"), 3);
    if (pool.starts_with("Global")) return {pool};
    return {pool,
            {height_and_width("pool_size"), per_axis("Stride", "strides", setting("pool_size")), padding()}};
  }

  [[nodiscard]] std::string recurrent() const {
    const bool both_ways = part_.is({"Bidirectional"});
    Expression layer{both_ways ? setting("layer").get<std::string>() : part_.kind,
                     {number("units"), option_if("return_sequences", true, "ReturnSequences"),
                      option_if("reset_after", false, "ResetBefore")},
                     penalties({"kernel", "recurrent", "bias"})};
    const auto add_function = [&](const char* key, const char* option, const char* usual) {
      if (setting(key).is_null()) return;
      const Expression function = activation_source(setting(key));
      if (function.type != usual) layer.options.push_back(text(option, '<', function.type, '>'));
      if (!joined(function.tunables).empty())
        layer.tunables.push_back(text('.', key, " = {", joined(function.tunables), '}'));
    };
    add_function("activation", "CellActivation", "Tanh");
    add_function("recurrent_activation", "GateActivation", "Sigmoid");
    const std::string one_way = layer.spelled() + option_if("go_backwards", true, ".reversed()");
    return both_ways ? "Bidirectional{" + one_way + '}' : one_way;
  }

  [[nodiscard]] Expression other() const {
    const std::string& kind = part_.kind;
    const Json& tuning = part_.tuning;
    if (kind == "Activation") return activation_source(part_.settings);
    if (kind == "Dense") return {kind, {number("units"), no_bias()}, penalties({"kernel", "bias"})};
    if (kind == "Embedding")
      return {kind, {number("input_dim"), number("output_dim")}, penalties({"embeddings"})};
    if (kind == "Dropout") return {kind, {}, {tunable("rate", tuning["rate"], -1)}};
    if (kind == "ActivityRegularization") return {"ActivityPenalty", {}, {strengths(tuning)}};
    if (kind == "Rescaling")
      return {kind, {}, {tunable("scale", setting("scale"), 1), tunable("offset", setting("offset"), 0)}};
    if (kind == "Reshape" || kind == "Permute") return {kind, {numbers(part_.settings.front().get<Sizes>())}};
    if (kind == "RepeatVector") return {kind, {number("n")}};
    if (part_.is({"Flatten", "Normalization", "Truncate"})) return {kind};
    if (kind == "MultiHeadAttention") {
      return {kind,
              {number("num_heads"), number("key_dim"),
               setting("value_dim") == setting("key_dim") ? "" : text("ValueDim<", number("value_dim"), '>'),
               option_if("use_causal_mask", true, "Causal"), no_bias()},
              {tunable("dropout", tuning["dropout"], 0), joined(penalties({"kernel", "bias"}))}};
    }
    // Only a momentum that is stated follows Keras's rule, so even the default is spelled out.
    Expression norm{kind == "BatchNormalization" ? "BatchNorm" : "LayerNorm",
                    {option_if("scale", false, "NoScale"), option_if("center", false, "NoCenter")},
                    {tuning.contains("momentum") ? tunable("momentum", tuning["momentum"], -1) : "",
                     tunable("epsilon", setting("epsilon"), 1e-3F)}};
    // nvcc cannot deduce a class's arguments from designated initialisers.
    if (joined(norm.options).empty() && !joined(norm.tunables).empty()) norm.type += "<>";
    return norm;
  }

  const Part& part_;
};

}  // namespace keras_to_cpp
