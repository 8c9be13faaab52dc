#pragma once

#include <array>
#include <cmath>
#include <string_view>
#include <type_traits>

#include "tenon/layers/affine.hpp"
#include "tenon/layers/dropout.hpp"
#include "tenon/layers/rescaling.hpp"
#include "tenon/layers/softmax.hpp"
#include "tenon/layers/window.hpp"

namespace tenon {

/// Option of MultiHeadAttention: the size of each head's values, if it differs from that of its keys.
template <int Size>
struct ValueDim {
  using Setting = ValueDim<1>;
  static constexpr int value = Size;
};

namespace detail {

/// Takes later steps out of a softmax. A row of `scores` is one step's view of all the steps.
template <class T>
struct HideLaterSteps {
  View<T> scores;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    using V = ValueOf<At>;
    at.store(scores,
             math::select(at.column() > V(static_cast<T>(at.row % scores.cols)), V(-1e30F), at.load(scores)));
  }
};

/// A kernel for `map`, on the rows from `first` on.
template <class Kernel>
struct FromRow {
  Kernel kernel;
  Index first;

  template <class At>
  TENON_KERNEL void operator()(At at) const {
    kernel(at.on_row(first + at.row));
  }
};

}  // namespace detail

/// Self-attention, (steps, channels) -> (steps, channels). Options: ValueDim, Causal, NoBias.
template <int Heads, int KeyDim, class... Options>
struct MultiHeadAttention {
  static_assert(detail::Accepts<ValueDim<1>, Causal, NoBias>::only<Options...> &&
                    !detail::has_option<Same, Options...> && !detail::has_option<Valid, Options...>,
                "The options of MultiHeadAttention are ValueDim, Causal and NoBias.");
  static constexpr std::string_view name = "multi_head_attention";
  static constexpr LayerTraits traits{.random = true};
  static constexpr bool biased = !detail::has_option<NoBias, Options...>;
  static constexpr bool causal = detail::has_option<Causal, Options...>;
  static constexpr int value_dim = detail::Option<ValueDim<KeyDim>, Options...>::value;
  static_assert(Heads > 0 && KeyDim > 0 && value_dim > 0, "MultiHeadAttention needs positive sizes.");

  /// The rate at which training drops attention weights.
  float dropout = 0;
  Initializer kernel_initializer = init::glorot_uniform;
  Initializer bias_initializer = init::zeros;
  Penalty kernel_penalty{};
  Penalty bias_penalty{};

  void validate() const {
    Dropout{dropout}.validate();
    detail::check_bias_is_there(*this);
  }

  template <class In>
  static constexpr auto output(In /*input*/) {
    return std::conditional_t<In::rank == 2, In, because::InputNeedsRank<2>>{};
  }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    std::array<Parameter, 4 * each> all{};
    const auto declare = [&](int n, const char* kernel, std::array<int, 4> extents, const char* bias,
                             std::array<int, 4> outputs) {
      all[n * each] = {kernel, extents, kernel_initializer, kernel_penalty};
      if (biased) all[n * each + each - 1] = {bias, outputs, bias_initializer, bias_penalty};
      // The heads lie side by side, in the columns of all but the last projection.
      for (int i = 0; n != result && i < each; ++i) all[n * each + i].column_axes = 2;
    };
    declare(query, "query_kernel", {In::channels, Heads, KeyDim}, "query_bias", {Heads, KeyDim});
    declare(key, "key_kernel", {In::channels, Heads, KeyDim}, "key_bias", {Heads, KeyDim});
    declare(value, "value_kernel", {In::channels, Heads, value_dim}, "value_bias", {Heads, value_dim});
    declare(result, "output_kernel", {Heads, value_dim, In::channels}, "output_bias", {In::channels});
    return all;
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    const Index rows = M::capacity * In::pixels;
    const Index tape =
        2 * padded(rows * keys) + 2 * padded(rows * values) + padded(M::capacity * Scores<In>::size);
    const Index staging = M::Backend::stages_results ? padded(rows * In::channels) : 0;
    return {.output = false, .saved = tape, .scratch = M::training ? tape + staging : 0};
  }

  template <class In>
  static constexpr void prepare(std::type_identity<MultiHeadAttention> /*self*/, In /*input*/, auto keep) {
    for (const int n : {query, key}) keep.kernel(n * each, ProductGeometry<In::channels, keys>{});
    keep.kernel(value * each, ProductGeometry<In::channels, values>{});
    keep.kernel(result * each, ProductGeometry<values, In::channels>{});
  }

  template <class P, class T, class In>
  void forward(P pass, Tensor<const T, In> x, Tensor<T, In> y) const {
    const Tape<T, In> tape{pass.saved, x.count};
    project(pass, query, x.view(), tape.projected[query], scaling());
    for (const int n : {key, value}) project(pass, n, x.view(), tape.projected[n]);
    const View<T> room = Tensor<T, Scores<In>>{pass.scratch.begin(), x.count};

    for_each_job(pass.engine, x.count * Heads, products<In>, [&](auto& engine, Index first, Index count) {
      for (Index h = first; h < first + count; ++h)
        engine.gemm(plain(tape.head(query, h)), transposed(tape.head(key, h)),
                    Store<T>{squares(tape.scores, h)});
      const View<T> scores = squares(tape.scores, first, count);
      if constexpr (causal) engine.map(scores.extent(), detail::HideLaterSteps<T>{scores});
      engine.for_each_row(scores.extent(),
                          detail::with_width<In::pixels>(detail::SoftmaxForward<T>{scores, scores}));
      const View<T> kept = dropped<In>(pass, engine, tape.scores, room, first, count);
      for (Index h = first; h < first + count; ++h)
        engine.gemm(plain(squares(kept, h)), plain(tape.head(value, h)), Store<T>{tape.head(result, h)});
    });
    project(pass, result, View<const T>(tape.projected[result]), y.view());
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, Tensor<T, In> dy, Tensor<T, In> dx) const {
    const Tape<T, In> tape{pass.saved, x.count};
    const Tape<T, In> d{pass.scratch, x.count};
    pass.engine.gemm(plain(dy.view()), transposed(pass.weight(result * each)), Store<T>{d.projected[result]});
    learn(pass, result, View<const T>(tape.projected[result]), dy.view());

    for_each_job(pass.engine, x.count * Heads, 2 * products<In>, [&](auto& engine, Index first, Index count) {
      const View<T> kept = dropped<In>(pass, engine, tape.scores, d.scores, first, count);
      for (Index h = first; h < first + count; ++h) {
        engine.gemm(transposed(squares(kept, h)), plain(d.head(result, h)), Store<T>{d.head(value, h)});
        engine.gemm(plain(d.head(result, h)), transposed(tape.head(value, h)),
                    Store<T>{squares(d.scores, h)});
      }
      const View<T> slopes =
          squares(dropped<In>(pass, engine, d.scores, d.scores, first, count), first, count);
      engine.for_each_row(slopes.extent(), detail::with_width<In::pixels>(detail::SoftmaxBackward<T>{
                                               squares(tape.scores, first, count), slopes, slopes}));
      for (Index h = first; h < first + count; ++h) {
        engine.gemm(plain(squares(d.scores, h)), plain(tape.head(key, h)),
                    StoreThrough<T, Rescaling>{d.head(query, h), scaling()});
        engine.gemm(transposed(squares(d.scores, h)), plain(tape.head(query, h)), Store<T>{d.head(key, h)});
      }
    });

    for (const int n : {query, key, value}) {
      if constexpr (P::input_gradient) {
        const auto send_back = [&](const auto& epilogue) {
          pass.engine.gemm(plain(d.projected[n]), transposed(pass.weight(n * each)), epilogue);
        };
        n == query ? send_back(Store<T>{dx})
                   : send_back(AddTo<T>{{pass.scratch.begin(), dx.rows, dx.cols}, dx});
      }
      learn(pass, n, x.view(), d.projected[n]);
    }
  }

 private:
  /// The four projections, in the order of their weights.
  enum Projection : int { query, key, value, result };
  static constexpr int each = biased ? 2 : 1;
  static constexpr int keys = Heads * KeyDim;
  static constexpr int values = Heads * value_dim;

  template <class In>
  using Scores = Shape<Heads, static_cast<int>(In::pixels), static_cast<int>(In::pixels)>;

  /// Of one head, in forward.
  template <class In>
  static constexpr Index products = In::pixels * In::pixels * (KeyDim + value_dim);

  /// The queries, keys, values and heads' results, with the heads side by side; and the attention weights.
  template <class T, class In>
  struct Tape {
    Tape(Memory<T>& memory, Index samples) : scores{memory.tensor(Scores<In>{}, samples)} {
      for (int n = query; n <= result; ++n)
        projected[n] = memory.matrix(samples * In::pixels, n < value ? keys : values);
    }

    /// Heads are numbered through all the samples.
    [[nodiscard]] View<T> head(int n, Index h) const {
      const Index size = projected[n].cols / Heads;
      return projected[n].slice(h / Heads * In::pixels, In::pixels).columns(h % Heads * size, size);
    }

    View<T> scores;
    std::array<View<T>, 4> projected;
  };

  /// The scores of some heads.
  template <class T>
  static View<T> squares(const View<T>& scores, Index first, Index count = 1) {
    return scores.slice(first * scores.cols, count * scores.cols);
  }

  static Rescaling scaling() { return {1 / std::sqrt(float{KeyDim})}; }

  /// Where the scores are after dropout, which is applied to those of some heads.
  template <class In, class P, class T>
  [[nodiscard]] View<T> dropped(const P& pass, auto& engine, View<T> scores, View<T> room, Index first,
                                Index count) const {
    if (!P::training || dropout == 0) return scores;
    engine.map(squares(scores, first, count).extent(),
               detail::FromRow<detail::DropoutKernel<T>>{
                   {scores, room, pass.random(), Scores<In>::size, dropout}, first * scores.cols});
    return room;
  }

  template <class T, class Function = Identity>
  static void project(const auto& pass, int n, View<const T> from, View<T> to, Function function = {}) {
    pass.engine.gemm(plain(from), plain(pass.kernel(n * each)),
                     detail::affine_epilogue<biased>(pass, to, function, n * each + 1));
  }

  template <class P, class T>
  static void learn(P pass, int n, [[maybe_unused]] View<const T> from, View<T> d_to) {
    if constexpr (P::learns) pass.engine.gemm(transposed(from), plain(d_to), pass.gradient(n * each));
    // A softmax ignores what is added to every key, so the keys' gradients sum to zero.
    if (n == key) return detail::bias_backward<biased>(pass.centred(), d_to, n * each + 1);
    detail::bias_backward<biased>(pass, d_to, n * each + 1);
  }
};

}  // namespace tenon
