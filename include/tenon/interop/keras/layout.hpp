#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "tenon/interop/keras/part.hpp"

namespace tenon::detail::keras {

/// A network as the graph of a Functional model.
class Layout {
 public:
  /// Node 0 is the input, and has no part.
  struct Node {
    const Part* part = nullptr;
    std::vector<std::size_t> inputs{};
  };

  /// `is_layer(part, previous)` tells whether a part has a node of its own. `previous` may be null.
  Layout(const Parts& parts, const auto& is_layer) : nodes(1) { add(parts, 0, is_layer); }

  std::vector<Node> nodes;

  /// The layers as `model.layers` lists them: by their longest distance from the output, and then in the
  /// order in which a walk back from the output meets them.
  [[nodiscard]] std::vector<std::size_t> keras_order() const {
    std::vector<std::size_t> depth(nodes.size());
    for (std::size_t n = nodes.size(); n-- > 0;) {
      for (const std::size_t input : nodes[n].inputs) depth[input] = std::max(depth[input], depth[n] + 1);
    }
    std::vector<std::size_t> order;
    std::vector<std::size_t> turn(nodes.size());
    for (std::vector<std::size_t> waiting{nodes.size() - 1}; !waiting.empty();) {
      const std::size_t n = waiting.back();
      waiting.pop_back();
      if (n == 0 || turn[n] > 0) continue;
      order.push_back(n);
      turn[n] = order.size();
      waiting.insert(waiting.end(), nodes[n].inputs.rbegin(), nodes[n].inputs.rend());
    }
    std::ranges::sort(order, {}, [&](std::size_t n) { return std::pair{nodes.size() - depth[n], turn[n]}; });
    return order;
  }

 private:
  std::size_t add(const Parts& parts, std::size_t last, const auto& is_layer) {
    const Part* previous = nullptr;
    for (const Part& part : parts) {
      if (!is_layer(part, std::exchange(previous, &part))) continue;
      Node node{&part};
      for (const Parts& branch : part.branches) node.inputs.push_back(add(branch, last, is_layer));
      if (part.branches.empty()) node.inputs.push_back(last);
      last = nodes.size();
      nodes.push_back(std::move(node));
    }
    return last;
  }
};

}  // namespace tenon::detail::keras
