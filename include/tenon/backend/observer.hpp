#pragma once

#include <string_view>

#include "tenon/core/config.hpp"
#include "tenon/core/view.hpp"

namespace tenon::detail {

/// One forward or backward call of a layer, as it runs after fusion.
struct LayerCall {
  std::string_view kind;
  bool backward = false;
  /// The output, or the input's gradient, in the backend's memory. Null where there is none.
  const void* result = nullptr;
  Extent extent{};
  Index stride = 0;
  /// The layers as written that it stands for. The loss stands for none.
  int first = 0;
  int layers = 0;
};

/// Watches a step, to time it or to find where it goes wrong. Calls nest, as layers do.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void begin() {}
  virtual void end(const LayerCall& call) = 0;
  /// The engine has chosen a kernel for the current layer. `operations` are those of the direct method.
  virtual void kernel(std::string_view /*name*/, double /*operations*/) {}
};

}  // namespace tenon::detail
