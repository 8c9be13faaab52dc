#pragma once

#include <optional>
#include <string>
#include <type_traits>

#include "tenon/interop/keras/part.hpp"
#include "tenon/layers/truncate.hpp"
#include "tenon/tenon.hpp"

// Each of Tenon's layers as Keras would configure it.

namespace tenon::detail::keras {

inline Part layer(std::string kind, const Json& settings = Json::object(),
                  const Json& tuning = Json::object()) {
  return {.kind = std::move(kind), .settings = settings, .tuning = tuning};
}

inline Json penalties(std::initializer_list<std::pair<const char*, Penalty>> each) {
  Json tuning = Json::object();
  for (const auto& [weight, penalty] : each) {
    if (penalty.active()) tuning[text(weight, "_regularizer")] = {{"l1", penalty.l1}, {"l2", penalty.l2}};
  }
  return tuning;
}

Json affine_penalties(const auto& given) {
  return penalties({{"kernel", given.kernel_penalty}, {"bias", given.bias_penalty}});
}

template <class Option>
Sizes per_axis(int rank) {
  return rank == 1 ? Sizes{Option::width} : Sizes{Option::height, Option::width};
}

template <class Padding>
inline constexpr const char* padding_name = std::is_same_v<Padding, Valid>  ? "valid"
                                            : std::is_same_v<Padding, Same> ? "same"
                                                                            : "causal";

template <int Rank, class Size, class Step, class Spacing, class Padding>
Part convolution(const char* family, Window<Rank, Size, Step, Spacing, Padding> /*window*/, Json settings,
                 const Json& tuning) {
  settings["kernel_size"] = per_axis<Size>(Rank);
  settings["strides"] = per_axis<Step>(Rank);
  settings["dilation_rate"] = per_axis<Spacing>(Rank);
  settings["padding"] = padding_name<Padding>;
  return layer(text(family, Rank, 'D'), settings, tuning);
}

template <int Rank, class Size, class Step, class Spacing, class Padding>
Part pool(const char* family, Window<Rank, Size, Step, Spacing, Padding> /*window*/) {
  return layer(text(family, Rank, 'D'), {{"pool_size", per_axis<Size>(Rank)},
                                         {"strides", per_axis<Step>(Rank)},
                                         {"padding", padding_name<Padding>}});
}

template <int Top, int Bottom, int Left, int Right>
Json margins(Frame<Top, Bottom, Left, Right> /*frame*/, int sign) {
  return std::vector{Sizes{sign * Top, sign * Bottom}, Sizes{sign * Left, sign * Right}};
}

template <class L, class... Kinds>
concept OneOf = (std::is_same_v<L, Kinds> || ...);

template <OneOf<Linear, Tanh, Sigmoid, Softmax, SELU, Softplus, GELU, SiLU> L>
Part describe(const L& /*given*/) {
  return layer("Activation", activation(L::name));
}
inline Part describe(const ReLU& /*given*/) { return layer("Activation", activation("relu")); }
inline Part describe(const ReLU6& /*given*/) { return layer("Activation", activation("relu6")); }
inline Part describe(const ELU& given) { return layer("Activation", activation("elu", given.alpha)); }
inline Part describe(const HardSigmoid& given) {
  return layer("Activation", activation("hard_sigmoid", given.steepness));
}
inline Part describe(const LeakyReLU& given) {
  return given.negative_slope == 0 ? describe(ReLU{})
                                   : layer("Activation", activation("leaky_relu", given.negative_slope));
}

inline Part describe(const Rescaling& given) {
  return layer("Rescaling", {{"scale", given.scale}, {"offset", given.offset}});
}
inline Part describe(const Normalization& /*given*/) { return layer("Normalization"); }
inline Part describe(const Truncate& /*given*/) { return layer("Truncate"); }
inline Part describe(const Flatten& /*given*/) { return layer("Flatten"); }
inline Part describe(const Dropout& given) {
  return layer("Dropout", Json::object(), {{"rate", given.rate}});
}
inline Part describe(const SpatialDropout& given) {
  return layer("SpatialDropout", Json::object(), {{"rate", given.rate}});
}
inline Part describe(const ActivityPenalty& given) {
  return layer("ActivityRegularization", Json::object(), {{"l1", given.l1}, {"l2", given.l2}});
}

template <int... Extents>
Part describe(const Reshape<Extents...>& /*given*/) {
  return layer("Reshape");
}
template <int... Axes>
Part describe(const Permute<Axes...>& /*given*/) {
  return layer("Permute", {{"dims", Sizes{Axes...}}});
}
template <int Times>
Part describe(const RepeatVector<Times>& /*given*/) {
  return layer("RepeatVector", {{"n", Times}});
}
template <int... Margins>
Part describe(const ZeroPadding2D<Margins...>& given) {
  return layer("ZeroPadding2D", {{"padding", keras::margins(given, 1)}});
}
template <int... Margins>
Part describe(const Cropping2D<Margins...>& given) {
  return layer("Cropping2D", {{"cropping", keras::margins(given, -1)}});
}
template <int Factor, class... Options>
Part describe(const UpSampling2D<Factor, Options...>& given) {
  return layer("UpSampling2D",
               {{"size", Sizes{Factor, given.across}},
                {"interpolation", has_option<Bilinear, Options...> ? "bilinear" : "nearest"}});
}

template <int Rank, int Size, class... Options>
Part describe(const MaxPool<Rank, Size, Options...>& /*given*/) {
  return pool("MaxPooling", typename Pool<Rank, Size, Options...>::Window{});
}
template <int Rank, int Size, class... Options>
Part describe(const AveragePool<Rank, Size, Options...>& /*given*/) {
  return pool("AveragePooling", typename Pool<Rank, Size, Options...>::Window{});
}
template <int Rank>
Part describe(const GlobalPool<MaxPool, Rank>& /*given*/) {
  return layer(text("GlobalMaxPooling", Rank, 'D'));
}
template <int Rank>
Part describe(const GlobalPool<AveragePool, Rank>& /*given*/) {
  return layer(text("GlobalAveragePooling", Rank, 'D'));
}

template <int Units, class... Options>
Part describe(const Dense<Units, Options...>& given) {
  return layer("Dense", {{"units", Units}, {"use_bias", given.biased}}, affine_penalties(given));
}
template <class Kind, int Filters, class Size, class... Options>
Part describe(const Convolution<Kind, Filters, Size, Options...>& given) {
  return convolution("Conv", WindowWith<Kind::rank, Size, Options...>{},
                     {{"filters", Filters}, {"groups", 1}, {"use_bias", given.biased}},
                     affine_penalties(given));
}
template <class Kind, int Filters, int Count, class Size, class... Options>
Part describe(const GroupedConvolution<Kind, Filters, Count, Size, Options...>& given) {
  return convolution("Conv", WindowWith<Kind::rank, Size, Options...>{},
                     {{"filters", Filters}, {"groups", Count}, {"use_bias", given.biased}},
                     affine_penalties(given));
}
template <int Filters, class Size, class... Options>
Part describe(const Conv2DTranspose<Filters, Size, Options...>& given) {
  Part part = convolution("Conv", WindowWith<2, Size, Options...>{},
                          {{"filters", Filters}, {"use_bias", given.biased}}, affine_penalties(given));
  part.kind += "Transpose";
  return part;
}
template <int Rank, class Size, class... Options>
Part describe(const DepthwiseConvolution<Rank, Size, Options...>& given) {
  return convolution("DepthwiseConv", WindowWith<Rank, Size, Options...>{},
                     {{"depth_multiplier", given.multiplier}, {"use_bias", given.biased}},
                     penalties({{"depthwise", given.kernel_penalty}, {"bias", given.bias_penalty}}));
}
template <int Rank, int Filters, class Size, class... Options>
Part describe(const SeparableConvolution<Rank, Filters, Size, Options...>& given) {
  return convolution("SeparableConv", WindowWith<Rank, Size, Options...>{},
                     {{"filters", Filters},
                      {"depth_multiplier", Option<DepthMultiplier<1>, Options...>::value},
                      {"use_bias", given.biased}},
                     penalties({{"depthwise", given.depthwise_penalty},
                                {"pointwise", given.pointwise_penalty},
                                {"bias", given.bias_penalty}}));
}

Json standardizing(const auto& given) {
  return {{"epsilon", given.epsilon}, {"scale", given.scaled > 0}, {"center", given.learned > given.scaled}};
}
template <class... Options>
Part describe(const BatchNorm<Options...>& given) {
  return layer("BatchNormalization", standardizing(given),
               {{"momentum", given.momentum.value_or(given.final_momentum)}});
}
template <class... Options>
Part describe(const LayerNorm<Options...>& given) {
  return layer("LayerNormalization", standardizing(given));
}

template <int Vocabulary, int Dimensions>
Part describe(const Embedding<Vocabulary, Dimensions>& given) {
  return layer("Embedding", {{"input_dim", Vocabulary}, {"output_dim", Dimensions}},
               penalties({{"embeddings", given.embeddings_penalty}}));
}

template <int Heads, int KeyDim, class... Options>
Part describe(const MultiHeadAttention<Heads, KeyDim, Options...>& given) {
  Json tuning = affine_penalties(given);
  tuning["dropout"] = given.dropout;
  return layer("MultiHeadAttention",
               {{"num_heads", Heads},
                {"key_dim", KeyDim},
                {"value_dim", given.value_dim},
                {"use_bias", given.biased},
                {"use_causal_mask", given.causal}},
               tuning);
}

template <class Cell, int Units, class... Options>
  requires requires(Recurrent<Cell, Units, Options...> given) {
    keras::describe(given.activation), keras::describe(given.recurrent_activation);
  }
Part describe(const Recurrent<Cell, Units, Options...>& given) {
  Json settings{{"units", Units},
                {"return_sequences", given.sequences},
                {"go_backwards", given.backwards},
                {"activation", keras::describe(given.activation).settings}};
  if (Cell::gates > 1)
    settings["recurrent_activation"] = keras::describe(given.recurrent_activation).settings;
  if (Cell::name == "gru") settings["reset_after"] = !given.resets_before;
  return layer(Cell::name == "gru"    ? "GRU"
               : Cell::name == "lstm" ? "LSTM"
                                      : "SimpleRNN",
               settings,
               penalties({{"kernel", given.kernel_penalty},
                          {"recurrent", given.recurrent_penalty},
                          {"bias", given.bias_penalty}}));
}

template <class Inner>
  requires requires(Inner inner) { keras::describe(inner); }
Part describe(const Bidirectional<Inner>& given) {
  Part part = keras::describe(hana::at_c<0>(given.branches));
  part.settings["layer"] = std::exchange(part.kind, "Bidirectional");
  return part;
}

}  // namespace tenon::detail::keras
