#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <type_traits>

#include "tenon/graph/layer.hpp"
#include "tenon/graph/pass.hpp"
#include "tenon/layers/affine.hpp"
#include "tenon/layers/recurrent_cells.hpp"
#include "tenon/layers/reset_before.hpp"

namespace tenon {

/// Option: a recurrent layer gives its state after every step, not only after the last.
struct ReturnSequences {
  using Setting = ReturnSequences;
};

/// Options: the activation of the state, by default Tanh; and that of the gates, by default Sigmoid.
template <class F>
struct CellActivation {
  using Setting = CellActivation<Tanh>;
  using Function = F;
};
template <class F>
struct GateActivation {
  using Setting = GateActivation<Sigmoid>;
  using Function = F;
};

namespace detail {

/// The second half of a Bidirectional: it reads from the end, and each output stays beside its input.
struct Backwards {
  using Setting = Backwards;
};

}  // namespace detail

/// Use it as SimpleRNN, LSTM or GRU. Only the state's product is taken step by step: the input's projection,
/// and each weight's gradient, is one product over all the steps.
template <class Cell, int Units, class... Options>
struct Recurrent {
  static_assert(Units > 0, "A recurrent layer needs at least one unit.");
  static_assert(detail::Accepts<ReturnSequences, detail::Backwards, CellActivation<Tanh>,
                                GateActivation<Sigmoid>, ResetBefore>::only<Options...>,
                "The options of a recurrent layer are ReturnSequences, CellActivation, GateActivation and "
                "ResetBefore.");
  static constexpr bool resets_before = std::is_same_v<Cell, kind::ResetBeforeGRU>;
  static_assert(resets_before == detail::has_option<ResetBefore, Options...>, "ResetBefore is for a GRU.");
  static_assert(Cell::gates > 1 || detail::times_set<GateActivation<Sigmoid>, Options...> == 0,
                "A SimpleRNN has no gates.");
  using Squash = typename detail::Option<CellActivation<Tanh>, Options...>::Function;
  using Gate = typename detail::Option<GateActivation<Sigmoid>, Options...>::Function;

  static constexpr std::string_view name = Cell::name;
  static constexpr bool sequences = detail::has_option<ReturnSequences, Options...>;
  static constexpr bool backwards = detail::has_option<detail::Backwards, Options...>;
  static constexpr int width = Cell::gates * Units;
  /// A StepPredictor keeps the state, and an LSTM's cell.
  static constexpr LayerTraits traits{.carried = backwards                          ? 0
                                                 : std::is_same_v<Cell, kind::LSTM> ? 2 * Units
                                                                                    : Units,
                                      .ends_sequence = !sequences};

  Initializer kernel_initializer = init::glorot_uniform;
  Initializer recurrent_initializer = init::orthogonal();
  Initializer bias_initializer = init::zeros;
  Penalty kernel_penalty{};
  Penalty recurrent_penalty{};
  Penalty bias_penalty{};
  Squash activation{};
  Gate recurrent_activation{};

  void validate() const {
    detail::validate(activation);
    detail::validate(recurrent_activation);
  }

  template <class In>
  static constexpr auto output(In /*input*/) {
    if constexpr (In::rank != 2) {
      return because::InputNeedsRank<2>{};
    } else {
      return std::conditional_t<sequences, WithChannels<In, Units>, Shape<Units>>{};
    }
  }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    Parameter bias{"bias", {width}, bias_initializer, bias_penalty};
    if constexpr (Cell::biases > 1) bias.extents = {Cell::biases, width};
    if constexpr (std::is_same_v<Cell, kind::LSTM>) bias.ones = {Units, Units};
    return std::array{Parameter{"kernel", {In::channels, width}, kernel_initializer, kernel_penalty},
                      Parameter{"recurrent_kernel", {Units, width}, recurrent_initializer, recurrent_penalty},
                      bias};
  }

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    const Index rows = M::capacity * In::pixels;
    return {.output = false,
            .saved = padded(rows * width) + padded(rows * Units) + padded(rows * Cell::memories * Units),
            .scratch = padded(M::capacity * std::max(width, 2 * Units)) +
                       padded((resets_before ? Units : Cell::biases) * width) +
                       padded(packed_scalars<typename M::Backend>())};
  }

  template <class In>
  static constexpr void prepare(std::type_identity<Recurrent> /*self*/, In /*input*/, auto keep) {
    keep.kernel(0, ProductGeometry<In::channels, width>{});
    if constexpr (!resets_before) keep.kernel(1, ProductGeometry<Units, width>{});
  }

  template <class T, class In>
  void forward(auto pass, Tensor<const T, In> x, auto y) const {
    const Tape<T> tape{pass.saved, x.rows, In::pixels};
    const View<T> recurrent = pass.scratch.matrix(x.count, width);
    const View<T> kept{pass.carried(), x.count, traits.carried};
    const bool resumes = kept.data != nullptr;
    const Factor<T> kernel = for_every_step(pass, plain(pass.kernel(1)));
    if (resumes) assign(pass.engine, tape.at(0, tape.states), kept.columns(0, Units));
    pass.engine.gemm(plain(x.view()), plain(pass.kernel(0)),
                     detail::BiasEpilogue<T, Identity>{tape.gates, bias_row(pass.weight(2), 0), {}});

    for (Index n = 0; n < tape.steps; ++n) {
      detail::TimeStep<T> step = tape.step(n);
      if (n == 0 && resumes) step.earlier_memory = kept.columns(Units, traits.carried - Units);
      const bool has_state = n > 0 || resumes;
      if (has_state) project_state(pass, step, kernel, recurrent);
      pass.engine.map({x.count, Units},
                      detail::CellForward<T, Cell, Functions>{
                          functions(), step, has_state ? recurrent : View<T>{},
                          bias_row(pass.weight(2), Cell::biases - 1),
                          n + 1 < tape.steps ? tape.at(n + 1, tape.states) : kept, tape.output(n, y)});
    }
    if (resumes && traits.carried > Units)
      assign(pass.engine, kept.columns(Units, traits.carried - Units),
             tape.at(tape.steps - 1, tape.memories));
  }

  template <class P, class T, class In>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, auto dy, Tensor<T, In> dx) const {
    const Tape<T> tape{pass.saved, x.rows, In::pixels};
    const View<T> passed = pass.scratch.matrix(2 * x.count, Units);
    const View<T> d_state = passed.slice(0, x.count);
    const View<T> d_beside = passed.slice(x.count, x.count);
    [[maybe_unused]] const Factor<T> kernel = for_every_step(pass, transposed(pass.weight(1)));
    const View<T> d_recurrent = Cell::biases > 1 ? tape.memories : tape.gates;

    for (Index n = tape.steps; n-- > 0;) {
      pass.engine.map({x.count, Units}, detail::CellBackward<T, Cell, Functions>{
                                            functions(), tape.step(n), tape.output(n, dy),
                                            n + 1 < tape.steps ? d_state : View<T>{}, d_beside});
      if constexpr (resets_before) {
        Cell::project_back(pass, functions(), tape.step(n), d_state, d_beside);
      } else if (n > 0) {
        pass.engine.gemm(plain(tape.at(n, d_recurrent)), kernel, Store<T>{d_state});
      }
    }

    detail::matrix_product_backward(pass, x.view(), tape.gates, dx.view());
    if constexpr (P::learns && resets_before) {
      Cell::learn(pass, tape.states, tape.memories, tape.gates);
    } else if constexpr (P::learns) {
      pass.engine.gemm(transposed(tape.states), plain(d_recurrent), pass.gradient(1));
    }
    if constexpr (P::learns && Cell::biases == 1) {
      sum_columns(pass.engine, tape.gates, pass.gradient(2));
    } else if constexpr (P::learns) {
      const View<T> sums = pass.scratch.matrix(2, width);
      sum_columns(pass.engine, tape.gates, Store<T>{sums.slice(0, 1)});
      sum_columns(pass.engine, d_recurrent, Store<T>{sums.slice(1, 1)});
      deliver(pass.engine, sums, pass.gradient(2));
    }
  }

  /// The same layer, reading from the end.
  [[nodiscard]] constexpr Recurrent<Cell, Units, Options..., detail::Backwards> reversed() const {
    return {kernel_initializer, recurrent_initializer, bias_initializer, kernel_penalty,
            recurrent_penalty,  bias_penalty,          activation,       recurrent_activation};
  }

 private:
  using Functions = detail::CellFunctions<Squash, Gate>;
  [[nodiscard]] Functions functions() const { return {{activation}, {recurrent_activation}}; }

  template <class B>
  static constexpr Index packed_scalars() {
    if constexpr (Preparing<B> && !resets_before) {
      return std::max(B::prepared_scalars(ProductGeometry<Units, width>{}, 1),
                      B::prepared_scalars(ProductGeometry<width, Units>{}, 1));
    }
    return 0;
  }

  /// The recurrent kernel, packed once for all the steps where the backend packs at all.
  template <class P, class T>
  static Factor<T> for_every_step([[maybe_unused]] P& pass, Factor<T> kernel) {
    if constexpr (constexpr Index scalars = packed_scalars<typename P::Backend>(); scalars > 0) {
      if (!kernel.prepared) return pass.engine.prepare(kernel, pass.scratch.take(scalars).begin());
    }
    return kernel;
  }

  template <class T>
  void project_state(const auto& pass, const detail::TimeStep<T>& step, [[maybe_unused]] Factor<T> kernel,
                     View<T> recurrent) const {
    if constexpr (resets_before) {
      Cell::project(pass, functions(), step, recurrent);
    } else {
      pass.engine.gemm(plain(step.state), kernel, Store<T>{recurrent});
    }
  }

  /// What is kept of every step, with a row for each sample and time. Steps are numbered as they are taken.
  template <class T>
  struct Tape {
    Tape(Memory<T> saved, Index rows, Index length)
        : steps{length},
          gates{saved.matrix(rows, width)},
          states{saved.matrix(rows, Units)},
          memories{saved.matrix(rows, Cell::memories * Units)} {}

    [[nodiscard]] View<T> at(Index n, View<T> all) const {
      return all.every(steps, backwards ? steps - 1 - n : n);
    }

    [[nodiscard]] View<T> output(Index n, View<T> y) const {
      if constexpr (sequences) return at(n, y);
      return n + 1 == steps ? y : View<T>{};
    }

    [[nodiscard]] detail::TimeStep<T> step(Index n) const {
      return {Units, at(n, gates), at(n, states), at(n, memories), n > 0 ? at(n - 1, memories) : View<T>{}};
    }

    Index steps;
    View<T> gates;
    View<T> states;
    View<T> memories;
  };

  template <class T>
  static View<T> bias_row(View<T> bias, Index row) {
    return {bias.data + row * width, 1, width, 0};
  }
};

/// (steps, in) -> (Units), or (steps, Units) with ReturnSequences. The state starts at zero for each sample.
template <int Units, class... Options>
using LSTM = Recurrent<kind::LSTM, Units, Options...>;
template <int Units, class... Options>
using GRU = Recurrent<
    std::conditional_t<detail::has_option<ResetBefore, Options...>, kind::ResetBeforeGRU, kind::GRU>, Units,
    Options...>;
template <int Units, class... Options>
using SimpleRNN = Recurrent<kind::SimpleRNN, Units, Options...>;

}  // namespace tenon
