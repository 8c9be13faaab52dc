#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/error.hpp"

// A network in Keras 3's terms. A file's configuration and a Tenon network are both brought into this form,
// where they can be compared, printed as C++ or written as a file.

namespace tenon::detail::keras {

using Json = nlohmann::json;
using Sizes = std::vector<Json::number_integer_t>;

struct Part;
using Parts = std::vector<Part>;

/// One layer. An activation is always a layer of its own, and nested models are opened up.
struct Part {
  /// Keras's class, such as "Conv2D".
  std::string kind;
  /// Empty if the layer only finishes the work of the one before.
  std::string name{};
  /// The configuration that decides predictions, and that which matters only in training.
  Json settings = Json::object();
  Json tuning = Json::object();
  /// Of "Add", "Multiply" and "Concatenate".
  std::vector<Parts> branches{};
  /// The axes of the TimeDistributed wrappers around it, and the output's shape within them.
  Sizes steps{};
  Sizes output{};
  bool frozen = false;

  /// From a network: its tensors among the model's weights.
  std::size_t first_weight = 0;
  std::size_t weight_count = 0;

  /// From a file: its position in each model around it, its group in a `.weights.h5`, and the outermost
  /// layer, under whose name a legacy file keeps it.
  std::vector<std::size_t> position{};
  std::string group{};
  std::string owner{};
  /// Weights that the configuration itself holds.
  Json constants{};
  /// Settings for training that Tenon has no equal of, and initializers other than the defaults.
  std::vector<std::string> dropped{};
  std::vector<std::string> initializers{};
  /// Keras runs it as in prediction, even in training.
  bool never_trains = false;

  [[nodiscard]] bool is(std::initializer_list<std::string_view> families) const {
    return std::ranges::find(families, family()) != families.end();
  }
  /// "Conv2DTranspose" is of the family "ConvTranspose", and has rank 2.
  [[nodiscard]] std::string family() const {
    return rank() > 0 ? std::string{kind}.erase(kind.find_first_of("12"), 2) : kind;
  }
  [[nodiscard]] std::size_t rank() const {
    const std::size_t digit = kind.find_first_of("12");
    return digit != std::string::npos && kind[digit + 1] == 'D' ? kind[digit] - '0' : 0;
  }
  [[nodiscard]] bool recurrent() const { return is({"SimpleRNN", "LSTM", "GRU", "Bidirectional"}); }
  [[nodiscard]] Sizes whole_output() const {
    Sizes whole = steps;
    whole.insert(whole.end(), output.begin(), output.end());
    return whole;
  }
};

/// A whole network.
struct Blueprint {
  std::string name;
  Sizes input;
  Parts parts;
};

/// Calls `visit` for each layer, in the order in which a network holds them.
inline void for_each_part(const Parts& parts, const auto& visit) {
  for (const Part& part : parts) {
    for (const Parts& branch : part.branches) keras::for_each_part(branch, visit);
    visit(part);
  }
}

/// An activation's settings. Only "leaky_relu", "elu" and "hard_sigmoid" have a parameter.
inline Json activation(std::string_view function, Json parameter = {}) {
  return {{"function", function}, {"parameter", parameter}};
}

inline Json serialized(std::string_view module, std::string_view kind, const Json& config) {
  return {{"module", module}, {"class_name", kind}, {"config", config}, {"registered_name", nullptr}};
}

inline std::string snake_case(std::string_view name) {
  const auto small = [&](std::size_t i) { return i < name.size() && name[i] >= 'a' && name[i] <= 'z'; };
  std::string snake;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool capital = name[i] >= 'A' && name[i] <= 'Z';
    if (capital && i > 0 && (small(i - 1) || small(i + 1))) snake += '_';
    snake += capital ? static_cast<char>(name[i] - 'A' + 'a') : name[i];
  }
  return snake;
}

/// "dense", "dense_1"...
inline std::string numbered(const std::string& name, int n) { return n > 0 ? text(name, '_', n) : name; }

/// A value from a file, fit for a message: on one line, in ASCII, and not too long.
inline std::string shown(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_number_float() && !std::isfinite(value.get<double>())) return text(value.get<double>());
  const std::string whole = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return whole.size() > 160 ? whole.substr(0, 160) + "..." : whole;
}

/// A weight's name, and its place under its layer's group in a `.weights.h5`.
struct Slot {
  std::string role;
  std::string path;
};

/// A layer's weights, in Keras's order, which is also Tenon's.
inline std::vector<Slot> slots_of(const Part& part) {
  std::vector<Slot> slots;
  const auto add = [&](const std::string& group, std::vector<std::string> roles) {
    for (const auto& [role, setting] :
         {std::pair{"bias", "use_bias"}, {"gamma", "scale"}, {"beta", "center"}}) {
      if (part.settings.value(setting, Json{}) == false) std::erase(roles, role);
    }
    for (std::size_t i = 0; i < roles.size(); ++i) slots.push_back({roles[i], text(group, "vars/", i)});
  };
  if (part.is({"Dense", "Conv", "ConvTranspose", "DepthwiseConv"})) add("", {"kernel", "bias"});
  if (part.is({"SeparableConv"})) add("", {"depthwise_kernel", "pointwise_kernel", "bias"});
  if (part.is({"BatchNormalization"})) add("", {"gamma", "beta", "moving_mean", "moving_variance"});
  if (part.is({"LayerNormalization"})) add("", {"gamma", "beta"});
  if (part.is({"Normalization"}) && part.constants.is_null()) add("", {"mean", "variance", "count"});
  if (part.is({"Embedding"})) add("", {"embeddings"});
  if (part.is({"MultiHeadAttention"})) {
    for (const char* dense : {"query", "key", "value", "output"})
      add(text(dense, "_dense/"), {"kernel", "bias"});
  }
  if (part.recurrent()) {
    const std::vector<std::string> roles{"kernel", "recurrent_kernel", "bias"};
    add(part.is({"Bidirectional"}) ? "forward_layer/cell/" : "cell/", roles);
    if (part.is({"Bidirectional"})) add("backward_layer/cell/", roles);
  }
  if (slots.empty()) add("", std::vector<std::string>(part.weight_count));
  return slots;
}

}  // namespace tenon::detail::keras
