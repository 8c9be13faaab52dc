#pragma once

namespace tenon {

/// The most samples that go through the network at once. Smaller batches need no rebuild.
template <int Samples>
struct Batch {
  static_assert(Samples > 0, "A Batch holds at least one sample.");
};

}  // namespace tenon
