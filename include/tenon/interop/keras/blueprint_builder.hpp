#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tenon/interop/keras/description.hpp"
#include "tenon/interop/keras/part.hpp"

namespace tenon::detail::keras {

inline Json json_of(const Settings& settings) {
  Json all = Json::object();
  for (const auto& [key, value, group] : settings) {
    const Json::json_pointer path{group.empty() ? text('/', key) : text('/', group, '/', key)};
    all[path] = std::visit([](auto given) { return Json(given); }, value);
  }
  return all;
}

/// Opens a network up into Parts.
class BlueprintBuilder final : NetworkVisitor {
 public:
  static Blueprint run(NetworkWalk walk) {
    BlueprintBuilder builder;
    walk(builder);
    return std::move(builder.whole_);
  }

 private:
  /// Where the next layer goes, and what is around it.
  struct Scope {
    Parts* parts;
    Sizes steps{};
    bool frozen = false;
    std::optional<float> residual_scale{};
  };

  void input(Extents shape) override { whole_.input.assign(shape.begin(), shape.end()); }

  void layer(const Description& description, std::string_view name, Extents output, int tensors) override {
    Part& part = add(description.kind, output);
    const int rank = part.kind == "SpatialDropout" ? static_cast<int>(output.size()) - 1 : description.rank;
    if (rank > 0) part.kind += text(rank, 'D', description.suffix);
    part.name = name;
    part.settings = json_of(description.settings);
    part.tuning = json_of(description.tuning);
    if (part.kind == "Reshape") part.settings["target_shape"] = part.output;
    part.weight_count = static_cast<std::size_t>(tensors);
    part.first_weight = std::exchange(weights_, weights_ + part.weight_count);
  }

  void begin_chain(bool frozen, int steps) override {
    Scope& scope = begin(*scopes_.back().parts);
    scope.frozen |= frozen;
    if (steps > 0) scope.steps.push_back(steps);
  }

  void begin_merge(std::string_view kind, Extents output) override {
    add(kind, output);
    begin(*scopes_.back().parts);
  }

  void begin_residual(float scale, Extents output) override {
    begin_merge("Add", output);
    scopes_.back().residual_scale = scale;
  }

  void begin_branch() override { begin(scopes_.back().parts->back().branches.emplace_back()); }

  void end() override {
    const Scope& scope = scopes_.back();
    if (scope.residual_scale) finish_residual(scope.parts->back(), *scope.residual_scale);
    scopes_.pop_back();
  }

  Scope& begin(Parts& parts) {
    scopes_.push_back({&parts, scopes_.back().steps, scopes_.back().frozen});
    return scopes_.back();
  }

  Part& add(std::string_view kind, Extents output) {
    const Scope& scope = scopes_.back();
    scope.parts->push_back({.kind = std::string{kind},
                            .steps = scope.steps,
                            .output = Sizes(output.begin(), output.end()),
                            .frozen = scope.frozen});
    return scope.parts->back();
  }

  /// The shortcut comes first, as in Keras's own networks.
  static void finish_residual(Part& merge, float scale) {
    if (scale != 1) {
      merge.branches[0].push_back({.kind = "Rescaling",
                                   .settings = {{"scale", scale}, {"offset", 0.0}},
                                   .steps = merge.steps,
                                   .output = merge.output,
                                   .frozen = merge.frozen});
    }
    merge.branches.resize(2);
    std::swap(merge.branches[0], merge.branches[1]);
  }

  Blueprint whole_{"model", {}, {}};
  std::vector<Scope> scopes_{{&whole_.parts}};
  std::size_t weights_ = 0;
};

}  // namespace tenon::detail::keras
