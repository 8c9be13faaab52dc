#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "tenon/interop/keras/part.hpp"

namespace tenon::detail::keras {

/// Pairs a file's layers with a network's, and refuses any difference that would change a prediction.
class Matcher {
 public:
  struct Pair {
    const Part* stored;
    const Part* own;
  };

  /// With `new_head`, the network may go on after the file's last layer.
  static std::vector<Pair> run(const Blueprint& stored, const Blueprint& own, bool new_head) {
    Matcher matcher{stored.input == own.input};
    if (const std::string fault = matcher.chains(stored.parts, own.parts, new_head); !fault.empty())
      fail(fault);
    return std::move(matcher.pairs_);
  }

 private:
  explicit Matcher(bool same_input) : same_input_{same_input} {}

  /// A reshape shows in the shapes of the layers after it.
  static std::vector<const Part*> computing(const Parts& parts) {
    std::vector<const Part*> kept;
    for (const Part& part : parts) {
      const bool idle =
          part.is({"Dropout", "SpatialDropout", "ActivityRegularization", "Reshape", "Flatten"}) ||
          part.settings == activation("linear") || part.settings == Json{{"scale", 1}, {"offset", 0}};
      if (!idle) kept.push_back(&part);
    }
    return kept;
  }

  static bool alike(const Json& a, const Json& b) {
    if (a.is_number_float() && b.is_number())
      return std::abs(a.get<double>() - b.get<double>()) <= 1e-6 * std::abs(a.get<double>());
    if (a.is_object() && b.is_object()) return std::equal(a.begin(), a.end(), b.begin(), b.end(), alike);
    return a == b;
  }

  static std::string spelled(const Json& value) {
    if (value.is_number_float()) return text(value.get<float>());
    if (!value.contains("function")) return shown(value);
    return value["function"].get<std::string>() +
           (value["parameter"].is_null() ? "" : text('(', spelled(value["parameter"]), ')'));
  }

  static std::string named(const Part& part) {
    std::string kind = part.is({"Activation"}) ? "activation " + spelled(part.settings) : part.kind;
    if (part.is({"Truncate"})) kind += "{}, for an Input of integers";
    return part.name.empty() ? kind : text(shown(part.name), " (", kind, ')');
  }

  // These return what is wrong, or nothing.

  std::string chains(const Parts& stored_parts, const Parts& own_parts, bool new_head = false) {
    const auto stored = computing(stored_parts);
    const auto own = computing(own_parts);
    for (std::size_t i = 0; i < std::min(stored.size(), own.size()); ++i) {
      if (std::string fault = layers(*stored[i], *own[i]); !fault.empty()) return fault;
    }
    if (stored.size() > own.size())
      return text("the file's ", named(*stored[own.size()]), after(), " is not in the network");
    if (own.size() > stored.size() && !new_head)
      return text("the network's ", named(*own[stored.size()]), " is not in the file");
    return {};
  }

  [[nodiscard]] std::string after() const {
    return pairs_.empty() ? "" : text(", after ", named(*pairs_.back().stored), ',');
  }

  std::string layers(const Part& stored, const Part& own) {
    const auto differ = [&](const auto& what, const auto& theirs, const auto& ours) {
      return text("the file's ", named(stored), " has ", what, ' ', theirs, ", but the network's ",
                  named(own), " has ", ours);
    };
    if (stored.kind != own.kind || (stored.is({"Activation"}) && !alike(stored.settings, own.settings))) {
      return text("the file has ", named(stored), after(), " where the network has ", named(own));
    }
    const bool never_pads = stored.settings.value("kernel_size", Json{}) == Sizes(stored.rank(), 1);
    for (const auto& [key, value] : stored.settings.items()) {
      if (key == "padding" && never_pads) continue;
      const Json ours = own.settings.value(key, Json{});
      if (!alike(value, ours)) return differ(key, spelled(value), spelled(ours));
    }
    if (stored.branches.size() != own.branches.size())
      return differ("a branch count of", stored.branches.size(), own.branches.size());
    if (std::string fault = branches(stored, own); !fault.empty()) return fault;
    if (same_input_ && stored.whole_output() != own.whole_output()) {
      return differ("the output shape", shape_text(stored.whole_output()), shape_text(own.whole_output()));
    }
    pairs_.push_back({&stored, &own});
    return {};
  }

  /// The terms of a sum or a product may come in any order. The attempt that got furthest explains a failure.
  std::string branches(const Part& stored, const Part& own) {
    std::vector<const Parts*> unmatched;
    unmatched.reserve(own.branches.size());
    for (const Parts& branch : own.branches) unmatched.push_back(&branch);
    for (const Parts& branch : stored.branches) {
      const std::size_t before = pairs_.size();
      std::pair<std::size_t, std::string> furthest;
      for (auto next = unmatched.begin();; ++next) {
        if (next == unmatched.end() || (next != unmatched.begin() && stored.is({"Concatenate"})))
          return furthest.second;
        const std::string fault = chains(branch, **next);
        if (fault.empty()) {
          unmatched.erase(next);
          break;
        }
        const std::size_t reach = pairs_.size() + (branch.size() == (*next)->size() ? 2 : 1);
        if (reach > furthest.first) furthest = {reach, fault};
        pairs_.resize(before);
      }
    }
    return {};
  }

  bool same_input_;
  std::vector<Pair> pairs_;
};

}  // namespace tenon::detail::keras
