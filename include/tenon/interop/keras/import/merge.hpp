#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "tenon/interop/keras/import/layer.hpp"

namespace tenon::detail::keras {

/// A layer or an operation that joins branches.
class Merge {
 public:
  explicit Merge(const Json& entry) : class_{class_of(entry)}, kind_{class_}, settings_(entry.at("config")) {
    if (kind_.starts_with(operation_prefix)) {
      kind_.erase(0, operation_prefix.size());
      // This one averages within a tensor.
      if (kind_ == "Average") kind_.clear();
      if (kind_ == "Concatenate") settings_.emplace("axis", 0);
    } else if (kind_ == "TFOpLambda") {
      const Json function = settings_.at("function");
      if (!is_among(function, {"__operators__.add", "math.add", "math.multiply"}))
        Config::refuse("function", function);
      kind_ = function == "math.multiply" ? "Multiply" : "Add";
      settings_.erase("function");
    }
  }

  /// False if the entry is something else.
  explicit operator bool() const {
    return is_among(kind_, {"Add", "Subtract", "Average", "CustomScaleLayer", "Multiply", "Concatenate"});
  }

  void check_call(const Json& given, std::size_t inputs) const {
    Config arguments{given};
    take_idle_arguments({.kind = class_}, arguments);
    arguments.finish();
    if (inputs < 2) fail("a merge needs two inputs or more");
  }

  /// Completes `merge`, which has its place and its branches. They end in these shapes.
  void join(Part& merge, std::vector<Sizes> shapes, const LayerImporter& importer) const {
    const auto extend = [&](std::size_t branch, const char* kind, const Json& settings) {
      Config config{settings};
      importer.add({.kind = kind, .steps = merge.steps}, config, shapes[branch], merge.branches[branch]);
    };
    merge.kind = kind_ == "Multiply" || kind_ == "Concatenate" ? kind_ : "Add";
    Config config{settings_};
    take_idle_settings(merge, config);
    if (kind_ == "CustomScaleLayer" || kind_ == "Subtract") {
      if (shapes.size() != 2) fail("expected two inputs, found ", shapes.size());
      extend(1, "Rescaling", {{"scale", kind_ == "Subtract" ? Json(-1) : config.take("scale")}});
    }
    for (std::size_t i = 0; kind_ == "Average" && i < shapes.size(); ++i) {
      extend(i, "Rescaling", {{"scale", 1 / static_cast<double>(shapes.size())}});
    }

    Sizes& output = merge.output = *std::ranges::max_element(
        shapes, {}, [](const Sizes& shape) { return std::pair{shape.size(), size_of(shape)}; });
    const bool side_by_side = merge.is({"Concatenate"});
    if (side_by_side) expect_last_axis(config, output);
    config.finish();
    Sizes::value_type channels = 0;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (!side_by_side && spreads(shapes[i], output)) {
        extend(i, "Flatten", Json::object());
        extend(i, "RepeatVector", {{"n", size_of(output) / output.back()}});
        extend(i, "Reshape", {{"target_shape", output}});
      }
      if (!std::equal(output.begin(), output.end() - int{side_by_side}, shapes[i].begin(),
                      shapes[i].end() - int{side_by_side})) {
        fail("cannot merge the shapes ", shape_text(output), " and ", shape_text(shapes[i]));
      }
      channels += shapes[i].back();
    }
    if (side_by_side) output.back() = channels;
    size_of(output);
  }

 private:
  /// One value for each channel, as in a squeeze-and-excite block, is spread over the pixels or steps.
  [[nodiscard]] bool spreads(const Sizes& shape, const Sizes& output) const {
    // A layer adds missing axes after the batch's. An operator adds them before, which mixes the samples.
    const bool is_operator = class_ != kind_ || kind_ == "CustomScaleLayer";
    return shape != output && size_of(shape) == output.back() && shape.back() == output.back() &&
           (!is_operator || shape.size() == output.size());
  }

  std::string class_;
  /// The layer that does the same.
  std::string kind_;
  Json settings_;
};

}  // namespace tenon::detail::keras
