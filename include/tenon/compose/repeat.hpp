#pragma once

#include <string_view>
#include <type_traits>

#include "tenon/graph/chain.hpp"
#include "tenon/graph/layer.hpp"

namespace tenon {

/// `Times` copies of a block in a row, each with weights of its own. It is a run-time loop, so the block is
/// compiled once. Make it with `repeat<Times>(block)`.
template <int Times, Layer Block>
struct Repeat {
  static_assert(Times > 0, "A block is repeated at least once.");
  static constexpr std::string_view name = "repeat";
  static constexpr LayerTraits traits{.only_routes = true};

  Block block{};

  template <class In>
  static constexpr auto output(In /*input*/) {
    using Out = OutputOf<Block, In>;
    return std::conditional_t<!is_shape<Out> || std::is_same_v<Out, In>, Out,
                              because::BlockChangesShapeTo<Out>>{};
  }

  constexpr void children(auto input, auto visit) const {
    for (int i = 0; i < Times; ++i) visit(block, input);
  }

  /// Every copy but the first must pass a gradient on, so the first does too.
  template <class M, class In>
  using BlockMode = typename M::template WithInputGradient<detail::runs_backward<Block, M, In>>;

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    const Needs one = detail::needs_of<Block, BlockMode<M, In>, In>;
    const Index tensor = padded(M::capacity * In::size);
    if constexpr (!detail::runs_backward<Block, M, In>)
      return {.scratch = 2 * tensor + padded(one.saved) + one.scratch};
    return {.input = one.input,
            .output = one.output,
            .saved = Times * padded(one.saved) + (Times - 1) * tensor,
            .scratch = 2 * tensor + one.scratch};
  }

  template <class P, class T, class In>
  void forward(P pass, Tensor<const T, In> x, Tensor<T, In> y) const {
    const Loop<P, In> loop{pass, x.count};
    for (int i = 0; i < Times; ++i) {
      const auto own = loop.pass_of(i);
      const auto output = i + 1 < Times ? loop.value(i + 1) : y;
      own.engine.announce();
      block.forward(own, i > 0 ? loop.value(i).as_const() : x, output);
      detail::report_layer<Block, In>(own, false, output.view());
    }
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, Tensor<const T, In> y, Tensor<T, In> dy,
                Tensor<T, In> dx) const {
    const Loop<P, In> loop{pass, x.count};
    for (int i = Times; i-- > 0;) {
      const bool last = i + 1 == Times;
      const auto own = loop.pass_of(i);
      const auto gradient = i > 0 || !P::input_gradient ? loop.spare(i) : dx;
      own.engine.announce();
      block.backward(own, i > 0 ? loop.value(i).as_const() : x, last ? y : loop.value(i + 1).as_const(),
                     last ? dy : loop.spare(i + 1), gradient);
      detail::report_layer<Block, In>(own, true, gradient.view());
    }
  }

 private:
  template <class P, class In>
  class Loop {
    using M = BlockMode<typename P::Mode, In>;
    using Edge = Tensor<typename P::Scalar, In>;
    static constexpr bool keeps = detail::runs_backward<Block, P, In>;
    static constexpr Index saved = padded(detail::needs_of<Block, M, In>.saved);

   public:
    Loop(const P& pass, Index count) : pass_{pass}, count_{count} {}

    /// The input of copy i, and a temporary of the same shape that differs from its neighbours'.
    [[nodiscard]] Edge value(int i) const {
      return keeps ? Edge{pass_.saved.begin() + Times * saved + (i - 1) * size(), count_} : spare(i);
    }
    [[nodiscard]] Edge spare(int i) const { return {pass_.scratch.begin() + i % 2 * size(), count_}; }

    [[nodiscard]] auto pass_of(int i) const {
      constexpr detail::LayerCounts one = detail::counts_of<Block, In>;
      auto scratch = pass_.scratch;
      static_cast<void>(scratch.take(2 * size()));
      const auto own = keeps ? Memory{pass_.saved.begin() + i * saved, saved} : scratch.take(saved);
      return pass_.template child<M>(
          {.tensors = i * one.tensors, .streams = i * one.streams, .layers = i * one.layers}, own, scratch);
    }

   private:
    [[nodiscard]] Index size() const { return padded(count_ * In::size); }

    P pass_;
    Index count_;
  };
};

template <int Times, Layer Block>
constexpr Repeat<Times, Block> repeat(const Block& block) {
  return {block};
}

}  // namespace tenon
