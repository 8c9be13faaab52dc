#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/interop/keras/import/graph.hpp"
#include "tenon/interop/keras/import/merge.hpp"

namespace tenon::detail::keras {

/// Before Keras 2.2.3, a Sequential's configuration was a bare list.
inline const Json& layers_of(const Json& model) {
  return model.at("config").is_array() ? model["config"] : model["config"].at("layers");
}

/// The shape of one sample as the model states it, with 0 for a free extent. Empty if it states none.
inline Sizes stated_input(const Json& entry) {
  const Json& config = entry.at("config");
  Json batch;
  for (const char* key : {"batch_shape", "batch_input_shape"}) {
    if (config.contains(key) && config[key].is_array()) batch = config[key];
  }
  Sizes shape;
  if (batch.is_null() && is_model(entry.at("class_name"))) {
    shape = stated_input(layers_of(entry).at(0));
    if (shape.empty() && config.contains("build_input_shape")) batch = config["build_input_shape"];
  }
  for (std::size_t i = 1; i < batch.size(); ++i)
    shape.push_back(
        batch.at(i).is_null() ? 0 : Config::checked("batch_shape", batch[i], 1).get<Sizes::value_type>());
  return shape;
}

/// Opens up a model's configuration into chains, branches and merges.
class ModelImporter {
 public:
  /// Stops after the outermost model's layer called `last`, unless that is empty.
  static Blueprint run(const Json& model, const std::string& version, const Sizes& input,
                       const std::string& last) {
    return reading_json([&] {
      if (!is_model(class_of(model)))
        fail(shown(model["class_name"]), " is not a Sequential or Functional model");
      const Json& config = model.at("config");
      Blueprint whole{config.is_object() ? config.value("name", "model") : "model", input, {}};
      size_of(input);
      Sizes shape = input;
      ModelImporter{version}.add_model(model, {.kind = ""}, last, shape, whole.parts);
      // An Embedding itself takes only whole numbers.
      if (whole.parts.size() > 1 && whole.parts[0].is({"Truncate"}) && whole.parts[1].is({"Embedding"}))
        whole.parts.erase(whole.parts.begin());
      for_each_part(whole.parts, [&](const Part& part) {
        if (part.is({"Embedding"}) && &part != whole.parts.data())
          fail("the layer ", shown(part.name), ": in Tenon an Embedding comes straight after the input");
      });
      return whole;
    });
  }

 private:
  /// One model, while it is being read.
  struct Scope {
    const Json& layers;
    /// For each layer, a Part that has only its name and place.
    Parts places{};
    std::vector<bool> reached{};
  };

  explicit ModelImporter(const std::string& version) : importer_{version} {}

  static Scope scope_of(const Json& model, const Part& outer) {
    Scope scope{layers_of(model)};
    if (scope.layers.size() > CallGraph::most_layers)
      fail("the model has more than ", CallGraph::most_layers, " layers");
    std::map<std::string, int> counts;
    for (const Json& entry : scope.layers) {
      Part place = outer;
      place.kind = entry.at("class_name").get<std::string>();
      place.name = entry.at("config").is_object() ? entry["config"].value("name", "") : "";
      if (entry.contains("name")) place.name = entry["name"].get<std::string>();
      place.position.push_back(scope.places.size());
      place.group += "layers/" + numbered(snake_case(place.kind), counts[place.kind]++) + '/';
      if (outer.position.empty()) place.owner = place.name;
      scope.places.push_back(std::move(place));
    }
    return scope;
  }

  static auto at(const Part& place) {
    return [&] { return text("the layer ", shown(place.name), " of class ", shown(place.kind)); };
  }

  static void check_settings(const Json& model) {
    if (model["config"].is_array()) return;
    const Part whole{.kind = class_of(model)};
    Config config{model["config"]};
    config.ignore({"layers"});
    if (!whole.is({"Sequential"})) config.ignore({"input_layers", "output_layers"});
    take_idle_settings(whole, config);
    config.finish();
  }

  void add_model(const Json& model, const Part& outer, const std::string& last, Sizes& shape, Parts& parts) {
    Scope scope = scope_of(model, outer);
    check_settings(model);
    const auto add = [&](const Part& place, bool again) {
      located(at(place), [&] {
        add_call(scope.layers[place.position.back()], place, Json::object(), again, shape, parts);
      });
    };
    if (model["class_name"] != "Sequential") {
      const CallGraph graph{model["config"], last};
      add(scope.places[graph.calls[0].layer], false);
      scope.reached.resize(graph.calls.size());
      return add_path(scope, graph, 0, graph.calls.size() - 1, shape, parts);
    }
    std::set<std::string> names;
    for (const Part& place : scope.places) {
      add(place, !place.name.empty() && !names.insert(place.name).second);
      if (!last.empty() && place.name == last) return;
    }
    if (!last.empty()) fail("the model has no layer called ", shown(last));
  }

  /// Adds the calls after `from`, up to `to`.
  void add_path(Scope& scope, const CallGraph& graph, std::size_t from, std::size_t to, Sizes& shape,
                Parts& parts) {
    if (++depth_ > 100) fail("branches are nested more than 100 deep");
    std::vector<std::size_t> path;
    for (; to != from; to = graph.calls[to].fork) path.push_back(to);
    std::ranges::reverse(path);
    for (const std::size_t number : path) {
      const CallGraph::Call& call = graph.calls[number];
      const Json& entry = scope.layers[call.layer];
      const Part& place = scope.places[call.layer];
      if (scope.reached[number]) {
        fail(at(place)(),
             " feeds branches that do not join again before they join others. Tenon's branches must nest");
      }
      scope.reached[number] = true;

      if (const Merge merge = located(at(place), [&] { return Merge{entry}; })) {
        located(at(place), [&] { merge.check_call(call.arguments, call.inputs.size()); });
        Part joined = place;
        std::vector<Sizes> shapes(call.inputs.size(), shape);
        joined.branches.resize(shapes.size());
        const Json integers = integers_;
        for (std::size_t i = 0; i < shapes.size(); ++i) {
          integers_ = integers;
          add_path(scope, graph, call.fork, call.inputs[i], shapes[i], joined.branches[i]);
          located(at(place), [&] { expect_floats(); });
        }
        located(at(place), [&] { merge.join(joined, shapes, importer_); });
        shape = joined.output;
        parts.push_back(std::move(joined));
        continue;
      }
      located(at(place), [&] {
        add_call(entry, place, call.arguments, entry["inbound_nodes"].size() > 1, shape, parts);
        const auto inputs = place.is({"MultiHeadAttention"}) ? std::ssize(call.inputs) : 1;
        if (std::ssize(call.inputs) != inputs || std::ranges::count(call.inputs, call.fork) != inputs)
          fail("in Tenon it takes only one input");
      });
    }
    --depth_;
  }

  [[noreturn]] static void refuse_sharing() {
    fail("it is called more than once, and Tenon's layers share no weights");
  }

  static bool learns(const Parts& parts, std::size_t first) {
    return first < parts.size() && !slots_of(parts[first]).empty();
  }

  /// The layer is `reused` if its model calls it more than once.
  void add_call(const Json& entry, const Part& place, const Json& arguments, bool reused, Sizes& shape,
                Parts& parts) {
    const std::size_t first = parts.size();
    add_layer(entry, place, arguments, shape, parts);
    if (reused && (is_model(place.kind) || learns(parts, first))) refuse_sharing();
  }

  void add_layer(const Json& entry, Part place, const Json& given, Sizes& shape, Parts& parts) {
    place.kind = class_of(entry);
    // Keras 3 writes this argument unasked, and overrides it in training.
    place.never_trains |= importer_.version.starts_with("2.") && given.value("training", Json{}) == false;
    Config arguments{given};
    if (place.is({"MultiHeadAttention"}))
      place.settings["use_causal_mask"] = arguments.flag("use_causal_mask", false);
    take_idle_arguments(place, arguments);

    const Json& settings = entry.at("config");
    Config config{settings.is_array() ? Json::object() : settings};
    place.frozen |= !config.flag("trainable", true);
    if (is_model(place.kind)) {
      add_model(entry, place, "", shape, parts);
    } else if (place.is({"InputLayer"})) {
      add_input(place, config, shape, parts);
    } else if (place.is({"TimeDistributed"})) {
      add_time_distributed(place, config, shape, parts);
    } else if (place.is({"Bidirectional"})) {
      add_bidirectional(place, config, shape, parts);
    } else {
      const std::size_t first = parts.size();
      importer_.add(place, config, shape, parts);
      if (place.is({"Dense", "Embedding", "Rescaling", "Normalization", "BatchNormalization"}) ||
          place.recurrent())
        integers_ = nullptr;
      if (!place.is({"Flatten", "Reshape", "Permute"})) expect_floats();
      // A `.keras` file marks a layer that it holds in several models or wrappers, though not each time.
      const bool marked = entry.contains("shared_object_id");
      if (learns(parts, first)) {
        const auto [known, is_new] = marked_.emplace(settings.value("name", ""), marked);
        if (!is_new && (marked || known->second)) refuse_sharing();
      }
    }
    arguments.finish();
  }

  /// Only a few layers turn integers into floats. The others fail on them, or round and overflow.
  void expect_floats() const {
    if (integers_.is_null()) return;
    fail("Keras gives it integers, since the input's dtype is ", shown(integers_),
         ", and Tenon computes in floats. Put a Rescaling before it");
  }

  void add_input(Part place, Config& config, const Sizes& shape, Parts& parts) {
    const Json dtype = config.take("dtype");
    integers_ = is_integer_type(dtype) ? dtype : Json{};
    if (integers_.is_null()) expect_floating(dtype);
    take_idle_settings(place, config);
    config.finish();
    place.kind = "Truncate", place.output = shape;
    const bool already = !parts.empty() && parts.back().is({"Truncate"});
    if (!integers_.is_null() && !already) parts.push_back(std::move(place));
  }

  void add_time_distributed(Part place, Config& config, Sizes& shape, Parts& parts) {
    take_idle_settings(place, config);
    config.expect("activity_regularizer", {nullptr});
    if (shape.size() < 2) expect_rank(shape, 2);
    const auto steps = place.steps.emplace_back(shape.front());
    shape.erase(shape.begin());
    place.group += "layer/";
    add_layer(config.take("layer"), place, Json::object(), shape, parts);
    shape.insert(shape.begin(), steps);
    config.finish();
  }

  void add_bidirectional(const Part& place, Config& config, Sizes& shape, Parts& parts) {
    take_idle_settings(place, config);
    const auto half = [&](const Json& entry) {
      const Part inner{.kind = class_of(entry)};
      if (!inner.is({"SimpleRNN", "LSTM", "GRU"})) Config::refuse("layer", inner.kind);
      Parts found;
      Sizes own = shape;
      add_layer(entry, place, Json::object(), own, found);
      return found;
    };
    const Json forward = config.take("layer");
    Parts both = half(forward);
    Json backward = config.none_is_default("backward_layer").take("backward_layer", forward);
    backward.at("config")["go_backwards"] = false;
    const Parts others = half(backward);
    const Part& other = others[0];
    if (other.kind != both[0].kind || other.settings != both[0].settings) {
      fail("in Tenon its forward layer reads forward, and its backward layer is otherwise the same");
    }
    if (other.tuning != both[0].tuning || others.back().tuning != both.back().tuning ||
        other.dropped != both[0].dropped || other.frozen != both[0].frozen)
      both[0].dropped.emplace_back("backward_layer's own settings");
    // Keras 2 copies the inner layer's activity penalty here.
    if (both.size() > 1) config.ignore({"activity_regularizer"});
    config.expect("activity_regularizer", {nullptr});
    config.finish();
    both[0].settings["layer"] = std::exchange(both[0].kind, "Bidirectional");
    shape = output_of(both[0], shape);
    for (Part& part : both) {
      part.output = shape;
      parts.push_back(part);
    }
  }

  LayerImporter importer_;
  int depth_ = 0;
  /// The input's type, for as long as the values on this path are integers.
  Json integers_;
  /// The names of the layers with weights, and whether each was marked as shared.
  std::map<std::string, bool> marked_;
};

}  // namespace tenon::detail::keras
