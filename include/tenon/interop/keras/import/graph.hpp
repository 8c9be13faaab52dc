#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tenon/interop/keras/import/classes.hpp"

namespace tenon::detail::keras {

/// The calls that lead from a Functional model's one input to its one output. Each comes after its inputs.
class CallGraph {
 public:
  static constexpr std::size_t most_layers = 10'000;

  struct Call {
    /// Its place in the model's list of layers.
    std::size_t layer = 0;
    std::vector<std::size_t> inputs{};
    /// Every argument but the inputs. One without a keyword is called "argument 2" or the like.
    Json arguments = Json::object();
    /// The last call that every path to this one goes through.
    std::size_t fork = 0;
  };

  /// The output is the layer called `last`, or if that is empty the model's own.
  CallGraph(const Json& config, const std::string& last) : layers_{config.at("layers")} {
    for (std::size_t i = 0; i < layers_.size(); ++i)
      numbers_[layers_.at(i).at("name").get<std::string>()] = i;
    const Source input = only("input", config.at("input_layers"));
    calls.push_back({number_of(input.first)});
    found_[input] = 0;
    follow(last.empty() ? only("output", config.at("output_layers")) : Source{last, 0}, 0);
  }

  std::vector<Call> calls;

 private:
  /// A layer's name, and which of its calls is meant.
  using Source = std::pair<std::string, std::size_t>;
  static constexpr std::size_t pending = -1;

  /// Keras 2 refers to a tensor as [layer, call, output], and in a call adds the keyword arguments.
  static bool is_reference(const Json& value) {
    return value.is_array() && (value.size() == 3 || value.size() == 4) && value[0].is_string();
  }

  /// The references in a tensor, or in a list or dictionary of them. Empty if there is anything else.
  static std::vector<Json> tensors_in(const Json& value) {
    if (is_reference(value)) return std::vector<Json>(1, value);
    if (value.contains("class_name") && value["class_name"] == "__keras_tensor__")
      return tensors_in(value.at("config").at("keras_history"));
    if (!value.is_structured()) return {};
    std::vector<Json> all;
    for (const Json& item : value) {
      const std::vector<Json> inner = tensors_in(item);
      if (inner.empty()) return {};
      all.insert(all.end(), inner.begin(), inner.end());
    }
    return all;
  }

  static Source source_of(const Json& reference) {
    if (reference[2] != 0)
      fail("the layer ", shown(reference[0]), " has several outputs, and Tenon's layers have one");
    return {reference[0].get<std::string>(), reference[1].get<std::size_t>()};
  }

  /// Returns a call's inputs, and puts all else in `arguments`.
  static std::vector<Source> read_call(const Json& node, Json& arguments) {
    std::vector<Source> sources;
    const auto add = [&](const std::string& name, const Json& value, bool may_be_input) {
      if (may_be_input && value.is_null()) return;
      const std::vector<Json> tensors = may_be_input ? tensors_in(value) : std::vector<Json>{};
      if (tensors.empty()) arguments[name] = value;
      for (const Json& reference : tensors) sources.push_back(source_of(reference));
    };
    Json keywords = Json::object();
    if (node.contains("args")) {
      Config call{node};
      const Json positional = call.take("args");
      // Attention has three inputs, and then its masks.
      for (std::size_t i = 0; i < positional.size(); ++i)
        add(text("argument ", i + 1), positional.at(i), i < 3);
      keywords = call.take("kwargs", keywords);
      call.finish();
    } else {
      for (const Json& reference : tensors_in(node)) {
        const bool constant = reference[0] == "_CONSTANT_VALUE";
        add("argument 1", constant ? reference[2] : reference, !constant);
        if (reference.size() > 3) keywords.update(reference[3]);
      }
    }
    for (const auto& [key, value] : keywords.items()) {
      add(key, value,
          is_among(key, {"inputs", "sequences", "query", "key", "value", "x", "y", "x1", "x2", "xs"}));
    }
    return sources;
  }

  static Source only(const char* end, const Json& listed) {
    const std::vector<Json> tensors = tensors_in(listed);
    if (tensors.size() != 1)
      fail("a Tenon network has one ", end, ", but this model has ", tensors.size(), ": ", shown(listed));
    return source_of(tensors[0]);
  }

  [[nodiscard]] std::size_t number_of(const std::string& name) const {
    if (!numbers_.contains(name)) fail("the model has no layer called ", shown(name));
    return numbers_.at(name);
  }

  std::size_t follow(Source source, std::size_t depth) {
    Call call{number_of(source.first)};
    const Json& nodes = layers_[call.layer].at("inbound_nodes");
    // A nested model counts its own making as call 0.
    if (nodes.size() <= 1) source.second = 0;
    const auto [known, is_new] = found_.emplace(source, pending);
    if (known->second != pending) return known->second;
    if (!is_new || depth > most_layers) fail("the layer ", shown(source.first), " depends on itself");

    std::vector<Source> sources;
    if (source.second < nodes.size()) sources = read_call(nodes[source.second], call.arguments);
    if (sources.empty())
      fail("the layer ", shown(source.first), " is shared, or does not come from the model's input");
    for (const Source& earlier : sources) call.inputs.push_back(follow(earlier, depth + 1));
    call.fork = call.inputs[0];
    for (std::size_t other : call.inputs) {
      while (other != call.fork) {
        std::size_t& later = other > call.fork ? other : call.fork;
        later = calls[later].fork;
      }
    }
    calls.push_back(std::move(call));
    return known->second = calls.size() - 1;
  }

  const Json& layers_;
  std::map<std::string, std::size_t> numbers_;
  std::map<Source, std::size_t> found_;
};

}  // namespace tenon::detail::keras
