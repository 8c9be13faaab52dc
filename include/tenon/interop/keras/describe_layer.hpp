#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tenon/interop/keras/description.hpp"
#include "tenon/layers/truncate.hpp"
#include "tenon/tenon.hpp"

// Each of Tenon's layers as Keras would configure it.

namespace tenon::detail::keras {

template <int... Values>
inline constexpr std::array<int, sizeof...(Values)> list_of{Values...};

constexpr Regularizer regularizer(std::string_view key, Penalty penalty) {
  return {key, penalty.l1, penalty.l2};
}

Settings affine_penalties(const auto& given) {
  return regularizers({regularizer("kernel_regularizer", given.kernel_penalty),
                       regularizer("bias_regularizer", given.bias_penalty)});
}

template <class Option>
constexpr std::span<const int> per_axis(int rank) {
  return std::span{list_of<Option::height, Option::width>}.last(rank);
}

template <class Padding>
inline constexpr const char* padding_name = std::is_same_v<Padding, Valid>  ? "valid"
                                            : std::is_same_v<Padding, Same> ? "same"
                                                                            : "causal";

template <int Rank, class Size, class Step, class Spacing, class Padding>
Description convolution(const char* family, Window<Rank, Size, Step, Spacing, Padding> /*window*/,
                        Settings settings, Settings tuning) {
  append(settings, {{"kernel_size", per_axis<Size>(Rank)},
                    {"strides", per_axis<Step>(Rank)},
                    {"dilation_rate", per_axis<Spacing>(Rank)},
                    {"padding", padding_name<Padding>}});
  return {family, std::move(settings), std::move(tuning), Rank};
}

template <int Rank, class Size, class Step, class Spacing, class Padding>
Description pool(const char* family, Window<Rank, Size, Step, Spacing, Padding> /*window*/) {
  return {.kind = family,
          .settings = {{"pool_size", per_axis<Size>(Rank)},
                       {"strides", per_axis<Step>(Rank)},
                       {"padding", padding_name<Padding>}},
          .rank = Rank};
}

template <int Sign, int Top, int Bottom, int Left, int Right>
Settings margins(std::string_view key, Frame<Top, Bottom, Left, Right> /*frame*/) {
  return {{"0", list_of<Sign * Top, Sign * Bottom>, key}, {"1", list_of<Sign * Left, Sign * Right>, key}};
}

/// Only "leaky_relu", "elu" and "hard_sigmoid" have a parameter.
template <class Parameter = std::nullptr_t>
Description activation_layer(std::string_view function, Parameter parameter = {}) {
  return {"Activation", {{"function", function}, {"parameter", parameter}}};
}

template <class L, class... Kinds>
concept OneOf = (std::is_same_v<L, Kinds> || ...);

template <OneOf<Linear, Tanh, Sigmoid, Softmax, SELU, Softplus, GELU, SiLU> L>
Description describe(const L& /*given*/) {
  return activation_layer(L::name);
}
inline Description describe(const ReLU& /*given*/) { return activation_layer("relu"); }
inline Description describe(const ReLU6& /*given*/) { return activation_layer("relu6"); }
inline Description describe(const ELU& given) { return activation_layer("elu", given.alpha); }
inline Description describe(const HardSigmoid& given) {
  return activation_layer("hard_sigmoid", given.steepness);
}
inline Description describe(const LeakyReLU& given) {
  return given.negative_slope == 0 ? describe(ReLU{}) : activation_layer("leaky_relu", given.negative_slope);
}

inline Description describe(const Rescaling& given) {
  return {"Rescaling", {{"scale", given.scale}, {"offset", given.offset}}};
}
inline Description describe(const Normalization& /*given*/) { return {"Normalization"}; }
inline Description describe(const Truncate& /*given*/) { return {"Truncate"}; }
inline Description describe(const Flatten& /*given*/) { return {"Flatten"}; }
inline Description describe(const Dropout& given) { return {"Dropout", {}, {{"rate", given.rate}}}; }
inline Description describe(const SpatialDropout& given) {
  return {"SpatialDropout", {}, {{"rate", given.rate}}};
}
inline Description describe(const ActivityPenalty& given) {
  return {"ActivityRegularization", {}, {{"l1", given.l1}, {"l2", given.l2}}};
}

template <int... Extents>
Description describe(const Reshape<Extents...>& /*given*/) {
  return {"Reshape"};
}
template <int... Axes>
Description describe(const Permute<Axes...>& /*given*/) {
  return {"Permute", {{"dims", list_of<Axes...>}}};
}
template <int Times>
Description describe(const RepeatVector<Times>& /*given*/) {
  return {"RepeatVector", {{"n", Times}}};
}
template <int... Margins>
Description describe(const ZeroPadding2D<Margins...>& given) {
  return {"ZeroPadding2D", keras::margins<1>("padding", given)};
}
template <int... Margins>
Description describe(const Cropping2D<Margins...>& given) {
  return {"Cropping2D", keras::margins<-1>("cropping", given)};
}
template <int Factor, class... Options>
Description describe(const UpSampling2D<Factor, Options...>& /*given*/) {
  return {"UpSampling2D",
          {{"size", list_of<Factor, UpSampling2D<Factor, Options...>::across>},
           {"interpolation", has_option<Bilinear, Options...> ? "bilinear" : "nearest"}}};
}

template <int Rank, int Size, class... Options>
Description describe(const MaxPool<Rank, Size, Options...>& /*given*/) {
  return pool("MaxPooling", typename Pool<Rank, Size, Options...>::Window{});
}
template <int Rank, int Size, class... Options>
Description describe(const AveragePool<Rank, Size, Options...>& /*given*/) {
  return pool("AveragePooling", typename Pool<Rank, Size, Options...>::Window{});
}
template <int Rank>
Description describe(const GlobalPool<MaxPool, Rank>& /*given*/) {
  return {.kind = "GlobalMaxPooling", .rank = Rank};
}
template <int Rank>
Description describe(const GlobalPool<AveragePool, Rank>& /*given*/) {
  return {.kind = "GlobalAveragePooling", .rank = Rank};
}

template <int Units, class... Options>
Description describe(const Dense<Units, Options...>& given) {
  return {"Dense", {{"units", Units}, {"use_bias", given.biased}}, affine_penalties(given)};
}
template <class Kind, int Filters, class Size, class... Options>
Description describe(const Convolution<Kind, Filters, Size, Options...>& given) {
  return convolution("Conv", WindowWith<Kind::rank, Size, Options...>{},
                     {{"filters", Filters}, {"groups", 1}, {"use_bias", given.biased}},
                     affine_penalties(given));
}
template <class Kind, int Filters, int Count, class Size, class... Options>
Description describe(const GroupedConvolution<Kind, Filters, Count, Size, Options...>& given) {
  return convolution("Conv", WindowWith<Kind::rank, Size, Options...>{},
                     {{"filters", Filters}, {"groups", Count}, {"use_bias", given.biased}},
                     affine_penalties(given));
}
template <int Filters, class Size, class... Options>
Description describe(const Conv2DTranspose<Filters, Size, Options...>& given) {
  Description layer =
      convolution("Conv", WindowWith<2, Size, Options...>{},
                  {{"filters", Filters}, {"use_bias", given.biased}}, affine_penalties(given));
  layer.suffix = "Transpose";
  return layer;
}
template <int Rank, class Size, class... Options>
Description describe(const DepthwiseConvolution<Rank, Size, Options...>& given) {
  return convolution("DepthwiseConv", WindowWith<Rank, Size, Options...>{},
                     {{"depth_multiplier", given.multiplier}, {"use_bias", given.biased}},
                     regularizers({regularizer("depthwise_regularizer", given.kernel_penalty),
                                   regularizer("bias_regularizer", given.bias_penalty)}));
}
template <int Rank, int Filters, class Size, class... Options>
Description describe(const SeparableConvolution<Rank, Filters, Size, Options...>& given) {
  return convolution("SeparableConv", WindowWith<Rank, Size, Options...>{},
                     {{"filters", Filters},
                      {"depth_multiplier", Option<DepthMultiplier<1>, Options...>::value},
                      {"use_bias", given.biased}},
                     regularizers({regularizer("depthwise_regularizer", given.depthwise_penalty),
                                   regularizer("pointwise_regularizer", given.pointwise_penalty),
                                   regularizer("bias_regularizer", given.bias_penalty)}));
}

Settings standardizing(const auto& given) {
  return {{"epsilon", given.epsilon}, {"scale", given.scaled > 0}, {"center", given.learned > given.scaled}};
}
template <class... Options>
Description describe(const BatchNorm<Options...>& given) {
  return {"BatchNormalization",
          standardizing(given),
          {{"momentum", given.momentum.value_or(given.final_momentum)}}};
}
template <class... Options>
Description describe(const LayerNorm<Options...>& given) {
  return {"LayerNormalization", standardizing(given)};
}

template <int Vocabulary, int Dimensions>
Description describe(const Embedding<Vocabulary, Dimensions>& given) {
  return {"Embedding",
          {{"input_dim", Vocabulary}, {"output_dim", Dimensions}},
          regularizers({regularizer("embeddings_regularizer", given.embeddings_penalty)})};
}

template <int Heads, int KeyDim, class... Options>
Description describe(const MultiHeadAttention<Heads, KeyDim, Options...>& given) {
  Settings tuning = affine_penalties(given);
  append(tuning, {{"dropout", given.dropout}});
  return {"MultiHeadAttention",
          {{"num_heads", Heads},
           {"key_dim", KeyDim},
           {"value_dim", given.value_dim},
           {"use_bias", given.biased},
           {"use_causal_mask", given.causal}},
          std::move(tuning)};
}

template <class Cell, int Units, class... Options>
  requires requires(Recurrent<Cell, Units, Options...> given) {
    keras::describe(given.activation), keras::describe(given.recurrent_activation);
  }
Description describe(const Recurrent<Cell, Units, Options...>& given) {
  Settings settings{
      {"units", Units}, {"return_sequences", given.sequences}, {"go_backwards", given.backwards}};
  append(settings, keras::describe(given.activation).settings, "activation");
  if (Cell::gates > 1)
    append(settings, keras::describe(given.recurrent_activation).settings, "recurrent_activation");
  if (Cell::name == "gru") append(settings, {{"reset_after", !given.resets_before}});
  return {Cell::name == "gru"    ? "GRU"
          : Cell::name == "lstm" ? "LSTM"
                                 : "SimpleRNN",
          std::move(settings),
          regularizers({regularizer("kernel_regularizer", given.kernel_penalty),
                        regularizer("recurrent_regularizer", given.recurrent_penalty),
                        regularizer("bias_regularizer", given.bias_penalty)})};
}

template <class Inner>
  requires requires(Inner inner) { keras::describe(inner); }
Description describe(const Bidirectional<Inner>& given) {
  Description layer = keras::describe(hana::at_c<0>(given.branches));
  append(layer.settings, {{"layer", std::exchange(layer.kind, "Bidirectional")}});
  return layer;
}

}  // namespace tenon::detail::keras
