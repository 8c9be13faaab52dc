#pragma once

#include <cmath>
#include <iterator>

#include "tenon/model/host_array.hpp"

namespace tenon::detail {

struct Unweighted {};

/// Gives one weight for each row of the output, from an element's weights for its samples or for their rows.
template <class T, class Rows>
class WeightSource {
 public:
  void take(Unweighted /*weights*/, Index /*samples*/, const auto& /*where*/) { read_ = nullptr; }

  /// `weights` must live until they have all been given.
  template <HostArray A>
  void take(const A& weights, Index samples, const auto& where) {
    rows_each_ = value_count(weights) == samples ? Rows::size : 1;
    if (value_count(weights) != samples && !holds<Rows>(weights, samples)) {
      fail(where(0), ": expected one weight for each of ", samples, " samples, or weights of shape ",
           shape_text(Rows::extents), " for each, but found ", found_text(weights));
    }
    weights_ = &weights;
    given_ = 0;
    read_ = [](const void* array, Index n) {
      return static_cast<T>(*std::next(first_value(*static_cast<const A*>(array)), n));
    };
    for (Index n = 0; n < value_count(weights); ++n) {
      if (const T weight = read_(weights_, n); !(weight >= 0 && std::isfinite(weight)))
        fail(where(n * rows_each_ / Rows::size), ": a sample weight must not be ", weight);
    }
  }

  void give(Index samples, T* out) {
    for (Index row = 0; row < samples * Rows::size; ++row)
      out[row] = read_ != nullptr ? read_(weights_, given_++ / rows_each_) : 1;
  }

 private:
  const void* weights_ = nullptr;
  T (*read_)(const void*, Index) = nullptr;
  Index rows_each_ = 1;
  Index given_ = 0;
};

}  // namespace tenon::detail
