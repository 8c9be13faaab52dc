#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>

#include "tenon/core/options.hpp"
#include "tenon/graph/pass.hpp"
#include "tenon/layers/activation.hpp"
#include "tenon/layers/batch_norm_kernels.hpp"
#include "tenon/layers/pixel_runs.hpp"

namespace tenon {

/// Options of BatchNorm: it has no gamma, or no beta.
struct NoScale {
  using Setting = NoScale;
};
struct NoCenter {
  using Setting = NoCenter;
};

/// Standardises each channel: by the batch's statistics in training, and by their moving averages otherwise
/// or when frozen.
template <class... Options>
struct BatchNorm {
  static_assert(detail::Accepts<NoScale, NoCenter>::only<Options...>,
                "The options of BatchNorm are NoScale and NoCenter.");

  static constexpr std::string_view name = "batch_normalization";
  static constexpr LayerTraits traits{
      .pixelwise = true, .mixes_samples = true, .takes_activation = true, .recomputes_activation = true};
  static constexpr int scaled = detail::has_option<NoScale, Options...> ? 0 : 1;
  static constexpr int learned = scaled + (detail::has_option<NoCenter, Options...> ? 0 : 1);

  /// The weight of the old value in the moving statistics, as in Keras. Unless it is stated, it starts low,
  /// so that the statistics keep up with the weights, and rises to this.
  static constexpr float final_momentum = 0.99F;
  std::optional<float> momentum{};
  float epsilon = 1e-3F;

  /// Whether `fit` measures its statistics again after each epoch.
  [[nodiscard]] constexpr bool wants_refreshing() const { return !momentum; }

  void validate() const {
    if (momentum && !(*momentum >= 0 && *momentum <= 1))
      detail::fail("BatchNorm's momentum must be from 0 to 1, not ", *momentum);
    if (!(epsilon > 0)) detail::fail("BatchNorm's epsilon must be positive, not ", epsilon);
  }

  static constexpr auto output(auto input) { return input; }

  template <class In>
  [[nodiscard]] constexpr auto parameters(In /*input*/) const {
    std::array<Parameter, learned + 2> all{};
    all[0] = {"gamma", {In::channels}, init::ones};
    all[scaled] = {"beta", {In::channels}, init::zeros};
    all[learned] = {"moving_mean", {In::channels}, init::zeros, {}, false};
    all[learned + 1] = {"moving_variance", {In::channels}, init::ones, {}, false};
    return all;
  }

  template <class In>
  static constexpr Needs needs(auto mode, In /*input*/) {
    const Index repeated = mode.training && run<In> > 1 ? table_scalars(Index{run<In>} * In::channels) : 0;
    return {.output = false, .in_place = true, .saved = table_scalars(In::channels) + repeated};
  }

  /// A Predictor keeps the finished table in place of the moving variance.
  template <class In>
  constexpr void prepare(std::type_identity<BatchNorm> /*self*/, In /*input*/, auto keep) const {
    keep.derived(learned + 1, In::channels, table_scalars(In::channels),
                 [this](auto pass) { this->use_moving_statistics(pass, In::channels); });
  }

  template <class P, class T, class In, class Function = Identity>
  void forward(P pass, Tensor<const T, In> x, Tensor<T, In> y, Function function = {}) const {
    if constexpr (P::learns) {
      const detail::ShiftedMoments<T> moments{x};
      pass.engine.sum_columns(
          x.extent(), moments,
          detail::FinishMoments<T>{moments, calibration(pass, x.cols), moving_share<T>(pass.bindings)});
    } else {
      use_moving_statistics(pass, x.cols);
    }
    normalize(pass, x.view(), y.view(), function);
  }

  template <class P, class T, class In, class Function = Identity>
  void backward(P pass, Tensor<const T, In> x, auto /*y*/, auto dy, Tensor<T, In> dx,
                Function function = {}) const {
    const detail::Calibration<T> own = calibration(pass, x.cols);
    const Index pixels = x.dense() && dy.dense() && dx.dense() ? run<In> : 1;
    const View<const T> in = detail::in_runs(x.view(), pixels);
    detail::ChannelTable<T> table = own.table;
    if constexpr (run<In> > 1)
      table.table = {pass.saved.begin() + table_scalars(x.cols), table.rows, in.cols};
    const auto repeat_table = [&] {
      if constexpr (run<In> > 1)
        pass.engine.map(own.table.table.extent(), detail::RepeatColumns<T>{own.table.table, table.table});
    };
    const detail::NormalizedSlope<T, Function> slopes{table, function, in,
                                                      detail::in_runs(dy.view(), pixels)};

    if constexpr (P::learns) {
      const detail::FinishSlopes<T> finish{own, moving_share<T>(pass.bindings)};
      if constexpr (run<In> > 1) {
        const detail::PartialSums<T> partial{{table[table.slope_sum].data, pixels, x.cols},
                                             {table[table.scaled_slope_sum].data, pixels, x.cols}};
        repeat_table();
        pass.engine.sum_columns(in.extent(), slopes, partial);
        pass.engine.sum_columns({pixels, x.cols}, partial, finish);
      } else {
        pass.engine.sum_columns(in.extent(), slopes, finish);
      }
      if constexpr (scaled > 0) deliver(pass.engine, own.table[table.scaled_slope_sum], pass.gradient(0));
      if constexpr (learned > scaled) deliver(pass.engine, own.table[table.slope_sum], pass.gradient(scaled));
    }
    if constexpr (P::input_gradient) {
      repeat_table();
      pass.engine.map(in.extent(),
                      detail::BatchNormInputGradient<T, Function, P::learns>{
                          slopes, detail::in_runs(dx.view(), pixels), 1 / static_cast<T>(x.rows)});
    }
  }

  // The steps of forward, for a layer that this one is fused with.

  template <class P>
  void use_moving_statistics(P pass, Index channels) const {
    if (!prepared(pass)) pass.engine.map({1, channels}, calibration(pass, channels));
  }
  template <class P, class Function>
  [[nodiscard]] auto as_function(P pass, Index channels, Function function) const {
    return detail::Normalize<typename P::Scalar, Function>{calibration(pass, channels).table, function};
  }
  template <class T, class Function>
  void normalize(auto pass, View<const T> x, View<T> y, Function function) const {
    deliver(pass.engine, x,
            StoreThrough<T, detail::Normalize<T, Function>>{y, as_function(pass, x.cols, function)});
  }

 private:
  /// With few channels, backward takes a run of pixels as one row, and a table that repeats to match.
  template <class In>
  static constexpr int run = In::channels <= 8 ? detail::longest_run<In>(128) : 1;

  template <class T>
  [[nodiscard]] detail::MovingShare moving_share(const detail::Bindings<T>& bindings) const {
    const bool rises = !momentum && bindings.learned_statistics != nullptr;
    return {1 - T{momentum.value_or(float{final_momentum})}, bindings.state, bindings.batch,
            rises ? bindings.learned_statistics + bindings.layer : nullptr};
  }

  static constexpr Index table_scalars(Index channels) {
    return detail::ChannelTable<float>::rows * padded(channels);
  }
  template <class P>
  static bool prepared(const P& pass) {
    return !P::training && pass.kernel(learned + 1).prepared;
  }

  template <class P, class T = typename P::Scalar>
  [[nodiscard]] detail::Calibration<T> calibration(P pass, Index channels) const {
    T* const table = prepared(pass) ? pass.statistic(learned + 1).data : pass.saved.begin();
    return {{{table, detail::ChannelTable<T>::rows, channels, padded(channels)}},
            scaled > 0 ? pass.weight(0) : View<const T>{},
            learned > scaled ? pass.weight(scaled) : View<const T>{},
            pass.statistic(learned),
            pass.statistic(learned + 1),
            epsilon};
  }
};

namespace detail {

/// A layer and the BatchNorm after it. With moving statistics, normalising is folded into the layer's
/// epilogue. In training only the layer's own output is saved, and the normalised one is made again when it
/// is needed.
template <class L, class Norm>
struct Normalized {
  static constexpr std::string_view name = L::name;
  static constexpr LayerTraits traits{.takes_activation = true, .recomputes_activation = true};
  L layer{};
  Norm norm{};

  static constexpr auto output(auto input) { return L::output(input); }

  template <class In>
  constexpr void children(In input, auto visit) const {
    visit(layer, input);
    visit(norm, OutputOf<L, In>{});
  }

  template <class M>
  static constexpr bool folded = !M::learns && !M::input_gradient;

  template <class M, class In>
  static constexpr Needs needs(M /*mode*/, In /*input*/) {
    using Out = OutputOf<L, In>;
    Needs all = needs_of<L, M, In>;
    all.saved += needs_of<Norm, M, Out>.saved + (folded<M> ? 0 : padded(M::capacity * Out::size));
    all.replays = !folded<M>;
    return all;
  }

  template <class P, class X, class Function = Identity>
  void forward(P pass, X x, auto y, Function function = {}) const {
    const auto norm_pass = split_off<ShapeOf<X>>(pass);
    if constexpr (folded<P>) {
      norm.use_moving_statistics(norm_pass, y.cols);
      layer.forward(pass, x, y, norm.as_function(norm_pass, y.cols, function));
    } else {
      const auto raw = pass.saved.tensor(ShapeOf<decltype(y)>{}, y.count);
      layer.forward(pass, x, raw);
      norm.forward(norm_pass, raw.as_const(), y, function);
    }
  }

  template <class In, class Y, class Function = Identity>
  void replay(auto pass, In /*input*/, Y y, Function function = {}) const {
    const auto norm_pass = split_off<In>(pass);
    norm.normalize(norm_pass, pass.saved.tensor(ShapeOf<Y>{}, y.count).as_const().view(), y.view(), function);
  }

  template <class P, class X, class Function = Identity>
  void backward(P pass, X x, auto y, auto dy, auto dx, Function function = {}) const {
    const auto norm_pass = split_off<ShapeOf<X>>(pass);
    const auto raw = pass.saved.tensor(ShapeOf<decltype(y)>{}, y.count).as_const();
    norm.backward(norm_pass, raw, y, dy, dy, function);
    layer.backward(pass.centred(), x, raw, dy, dx);
  }

 private:
  template <class In, class P>
  static auto split_off(P& pass) {
    constexpr LayerCounts before = counts_of<L, In>;
    constexpr Index saved = needs_of<Norm, typename P::Mode, OutputOf<L, In>>.saved;
    return pass.template child<typename P::template WithInputGradient<true>>(before, pass.saved.take(saved),
                                                                             {});
  }
};

}  // namespace detail

/// Fusion rule: a BatchNorm joins the dense layer or convolution before it.
template <Layer L, class... Options>
  requires(traits_of<L>.affine)
constexpr auto fuse(const L& layer, const BatchNorm<Options...>& norm) {
  return boost::hana::make_basic_tuple(detail::Normalized<L, BatchNorm<Options...>>{layer, norm});
}

}  // namespace tenon
