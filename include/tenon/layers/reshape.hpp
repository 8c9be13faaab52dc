#pragma once

#include <string_view>
#include <type_traits>

#include "tenon/backend/kernels.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {
namespace detail {

/// A layer that only renames its input's axes. The plan nearly always makes that free.
struct Relabel {
  static constexpr Needs needs(auto /*mode*/, auto /*input*/) {
    return {.input = false, .output = false, .view = true};
  }

  void forward(auto pass, auto x, auto y) const { assign(pass.engine, y.view(), like(x, y)); }
  void backward(auto pass, auto /*x*/, auto /*y*/, auto dy, auto dx) const {
    assign(pass.engine, like(dx, dy), dy.view());
  }

 private:
  template <class T, class S>
  static View<T> like(Tensor<T, S> dense, auto other) {
    return {dense.data, other.rows, other.cols};
  }
};

}  // namespace detail

/// Declares the shape of one sample. A network starts with it.
template <int... Extents>
struct Input : detail::Relabel {
  static_assert(sizeof...(Extents) > 0 && ((Extents > 0) && ...), "An Input needs positive extents.");
  static constexpr std::string_view name = "input";
  using Sample = Shape<Extents...>;

  template <class In>
  static constexpr auto output(In /*input*/) {
    return std::conditional_t<std::is_same_v<In, Sample>, Sample, because::InputMustBe<Sample>>{};
  }
};

/// Passes its input on: the branch that does nothing, as in `Concat{Skip{}, block}`.
struct Skip : detail::Relabel {
  static constexpr std::string_view name = "skip";
  static constexpr LayerTraits traits{.pixelwise = true};

  static constexpr auto output(auto input) { return input; }
};

/// (a, b, c) -> (a * b * c)
struct Flatten : detail::Relabel {
  static constexpr std::string_view name = "flatten";

  template <class In>
  static constexpr auto output(In /*input*/) {
    return Shape<static_cast<int>(In::size)>{};
  }
};

/// The same values in another shape. One extent may be -1, for whatever is left.
template <int... Extents>
struct Reshape : detail::Relabel {
  static_assert(((Extents > 0 || Extents == -1) && ...) && (0 + ... + int{Extents == -1}) <= 1,
                "Reshape takes positive extents, and at most one -1.");
  static constexpr std::string_view name = "reshape";

  template <class In>
  static constexpr auto output(In /*input*/) {
    using Out = Shape<(Extents > 0 ? Extents : static_cast<int>(In::size / -Shape<Extents...>::size))...>;
    return std::conditional_t<Out::size == In::size, Out, because::SizeDiffersFrom<Shape<Extents...>>>{};
  }
};

}  // namespace tenon
