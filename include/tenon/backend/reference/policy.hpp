#pragma once

#include <concepts>
#include <cstddef>
#include <string>

#include "tenon/backend/host.hpp"
#include "tenon/backend/reference/engine.hpp"

namespace tenon {

/// Naive loops on one thread, with no fusion: the oracle that other backends are tested against. It is very
/// slow, and nothing ever falls back to it.
template <std::floating_point T = float>
struct Reference {
  using Scalar = T;
  using Engine = detail::ReferenceEngine<T>;
  using Inbox = detail::HostInbox;

  struct Device : detail::HostDevice {
    explicit Device(const Reference& /*policy*/) {}
    [[nodiscard]] std::size_t workspace_bytes() const override { return 0; }
    [[nodiscard]] std::string describe() const override {
      return detail::text("Reference (naive loops, float", 8 * sizeof(T), "), 1 thread");
    }
  };

  static constexpr int inbox_slots = 1;
  static constexpr bool asynchronous = false;
  static constexpr bool stages_results = false;
  static constexpr bool fuses = false;
  static constexpr bool prefers_eager_updates = false;

  static constexpr std::size_t workspace_bytes(int /*threads*/) { return 0; }
  static constexpr Index conv_scratch(auto /*geometry*/, Index /*capacity*/, bool /*training*/) { return 0; }
};

}  // namespace tenon
