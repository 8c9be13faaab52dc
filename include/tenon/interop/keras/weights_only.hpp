#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tenon/interop/keras/addresses.hpp"
#include "tenon/interop/keras/layout.hpp"

// A file without a configuration keeps its layers in the order of Keras's model. That order is worked out
// from the network.

namespace tenon::detail::keras {

inline constexpr const char* architecture_advice =
    ". Give the model's configuration, from model.to_json() or a whole saved model, as `.architecture`";

/// Keras may have had each activation inside the layer before it, or as a layer of its own. That moves a
/// branch's layers in the order; the number of layers in the file then tells which it was.
inline std::vector<const Part*> in_keras_order(const Parts& parts, std::size_t layer_count) {
  std::vector<std::vector<const Part*>> orders;
  for (const bool inside : {false, true}) {
    const Layout layout{
        parts, [&](const Part& part, const Part* previous) {
          if (part.is({"ActivityRegularization", "Truncate"}) ||
              (part.is({"Rescaling"}) && part.name.empty()))
            return false;
          return !(inside && part.is({"Activation"}) && previous != nullptr &&
                   previous->is({"Dense", "Conv", "ConvTranspose", "DepthwiseConv", "SeparableConv"}));
        }};
    auto& order = orders.emplace_back();
    for (const std::size_t n : layout.keras_order()) {
      if (layout.nodes[n].part->weight_count > 0) order.push_back(layout.nodes[n].part);
    }
    if (layout.nodes.size() - 1 == layer_count) return order;
  }
  if (orders[0] != orders[1])
    fail("the file holds only weights, and their order among the network's branches is unclear",
         architecture_advice);
  return orders[0];
}

/// Every tensor of a legacy file, layer by layer, up to the layer called `last`.
inline std::vector<std::string> listed_tensors(const File& file, const std::string& last) {
  std::vector<std::string> all;
  for (const File::ListedLayer& layer : file.listed) {
    // A nested model lists its moving statistics last. They go back beside their layer's other weights.
    std::map<std::string, std::size_t> folders;
    const auto turn = [&](const std::string& dataset) {
      return folders.emplace(dataset.substr(0, dataset.rfind('/')), folders.size()).first->second;
    };
    std::multimap<std::size_t, std::string> sorted;
    for (const std::string& dataset : layer.datasets) sorted.emplace(turn(dataset), dataset);
    for (const auto& item : sorted) all.push_back(item.second);
    if (!last.empty() && layer.name == last) return all;
  }
  if (!last.empty()) fail("the model has no layer called ", shown(last));
  return all;
}

inline Addresses legacy_by_order(const File& file, const std::vector<const Part*>& parts, bool new_head,
                                 const std::string& last) {
  const std::vector<std::string> tensors = listed_tensors(file, last);
  Addresses addresses;
  auto next = tensors.begin();
  for (const Part* part : parts) {
    if (new_head && next == tensors.end()) break;
    for (const Slot& slot : slots_of(*part)) {
      if (next == tensors.end()) report_missing(*part, slot);
      if (!plays(*next, slot))
        fail("expected the weight '", slot.role, "' of the layer ", shown(part->name), ", found ",
             shown(*next));
      addresses[part].push_back(*next++);
    }
  }
  if (next != tensors.end()) report_extra(*next);
  return addresses;
}

/// The layers of a `.weights.h5`. It numbers those of one class within one model, and says no more of their
/// order.
class ModernLayers {
 public:
  using Fits = std::function<bool(const Part&, const std::string& first_dataset)>;

  explicit ModernLayers(const File& file) : unclaimed_{file.datasets} {
    for (const auto& item : unclaimed_) {
      const std::vector<std::string> pieces = split_path(item.first);
      Nesting nesting;
      std::string group;
      for (std::size_t i = 0; i + 2 < pieces.size() && (pieces[i] == "layers" || pieces[i] == "layer"); ++i) {
        group += pieces[i] + '/';
        if (pieces[i] == "layers") group += pieces[++i] + '/';
        nesting.push_back(unnumbered(pieces[i]));
      }
      if (!nesting.empty()) groups_[nesting] = group;
    }
  }

  Addresses assign(const std::vector<const Part*>& parts, bool new_head, const Fits& fits) {
    Addresses addresses;
    for (const Part* part : parts) {
      if (new_head && unclaimed_.empty()) break;
      const std::string group = claim(*part, fits);
      for (const Slot& slot : slots_of(*part)) {
        const auto found = unclaimed_.extract(group + slot.path);
        if (!found) report_missing(*part, slot);
        addresses[part].push_back(found.mapped());
      }
    }
    if (!unclaimed_.empty()) report_extra(unclaimed_.begin()->second);
    return addresses;
  }

 private:
  /// The class and the number in each model from the outermost in. A wrapped layer's class is just "layer".
  using Nesting = std::vector<std::pair<std::string, int>>;

  static bool precedes(const Nesting& a, const Nesting& b) {
    const auto [left, right] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
    return left != a.end() && right != b.end() && left->first == right->first;
  }

  std::string claim(const Part& part, const Fits& fits) {
    const std::string kind = snake_case(part.kind);
    const Slot first = slots_of(part)[0];
    std::vector<Nesting> earliest;
    for (const auto& [nesting, group] : groups_) {
      const bool wrapped = nesting.back().first == "layer" && unclaimed_.contains(group + first.path);
      if (nesting.back().first != kind && !wrapped) continue;
      if (std::ranges::none_of(
              earliest, [&, &later = nesting](const Nesting& other) { return precedes(other, later); }))
        earliest.push_back(nesting);
    }
    if (earliest.size() > 1) {
      std::erase_if(earliest, [&](const Nesting& nesting) {
        const auto found = unclaimed_.find(groups_[nesting] + first.path);
        return found == unclaimed_.end() || !fits(part, found->second);
      });
    }
    if (earliest.empty()) report_missing(part, first);
    if (earliest.size() > 1) {
      fail("the layer ", shown(part.name), " could be ", shown(groups_[earliest[0]]), " or ",
           shown(groups_[earliest[1]]), architecture_advice);
    }
    return groups_.extract(earliest[0]).mapped();
  }

  std::map<std::string, std::string> unclaimed_;
  std::map<Nesting, std::string> groups_;
};

}  // namespace tenon::detail::keras
