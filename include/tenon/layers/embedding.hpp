#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {
namespace detail {

template <class T>
struct LookUp {
  const T* tokens;
  View<const T> table;
  View<T> y;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    at.store(y, at.on_row(static_cast<Index>(tokens[at.row])).load(table));
  }
};

/// Row r of the extent adds up the r-th share of the vocabulary, in the order of the tokens. No two rows
/// write the same memory, so the sums need no atomics and repeat exactly.
template <class T>
struct AddByToken {
  const T* tokens;
  View<const T> dy;
  View<T> totals;
  Index share;

  template <class Row>
  TENON_KERNEL void operator()(Row row) const {
    for (Index i = 0; i < dy.rows; ++i) {
      const auto token = static_cast<Index>(tokens[i]);
      if (token < row.index * share || token >= (row.index + 1) * share) continue;
      row.each([&](auto at) {
        const auto entry = at.on_row(token);
        entry.store(totals, entry.load(totals) + at.on_row(i).load(dy));
      });
    }
  }
};

}  // namespace detail

/// (...) -> (..., Dimensions): a learned vector for each token number. It comes straight after the Input, so
/// that tokens are checked against `Vocabulary` as they enter.
template <int Vocabulary, int Dimensions>
struct Embedding {
  static_assert(Vocabulary > 0 && Dimensions > 0, "An Embedding needs positive sizes.");
  static_assert(Vocabulary <= 1 << 24, "Tokens travel as floats, which count exactly only up to 2^24.");

  static constexpr std::string_view name = "embedding";
  static constexpr LayerTraits traits{.pixelwise = true, .vocabulary = Vocabulary};

  Initializer embeddings_initializer = init::uniform();
  Penalty embeddings_penalty{};

  template <int... Extents>
  static constexpr auto output(Shape<Extents...> /*input*/) {
    return Shape<Extents..., Dimensions>{};
  }

  [[nodiscard]] constexpr auto parameters(auto /*input*/) const {
    return std::array{
        Parameter{"embeddings", {Vocabulary, Dimensions}, embeddings_initializer, embeddings_penalty}};
  }

  static constexpr Needs needs(auto mode, auto /*input*/) {
    return {.output = false, .scratch = mode.learns ? Index{Vocabulary} * Dimensions : 0};
  }

  template <class T, class In>
  void forward(auto pass, Tensor<const T, In> x, auto y) const {
    pass.engine.map(y.extent(), detail::LookUp<T>{x.data, pass.weight(0), y});
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, auto dy, auto /*dx*/) const {
    // Every share reads all the tokens, which only a GPU can afford to do many times.
    const Index shares = std::min<Index>(Vocabulary, P::Backend::asynchronous ? 512 : 1);
    const auto gradient = pass.gradient(0);
    constexpr bool retained = std::is_same_v<decltype(gradient), const Store<T>>;
    const View<T> totals = retained ? gradient.out : pass.scratch.matrix(Vocabulary, Dimensions);
    fill_zero(pass.engine, totals);
    pass.engine.for_each_row(
        {shares, Dimensions},
        detail::AddByToken<T>{x.data, dy.view(), totals, detail::ceil_div(Vocabulary, shares)});
    if constexpr (!retained) deliver(pass.engine, totals, gradient);
  }
};

}  // namespace tenon
