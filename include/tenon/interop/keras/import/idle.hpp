#pragma once

#include <algorithm>
#include <string>

#include "tenon/interop/keras/import/classes.hpp"

// The settings and arguments that leave no trace in a network. Any that is neither here nor translated is
// refused, even if it is None or False: only its class knows what that means.

namespace tenon::detail::keras {

/// Each row has families of layers, and their keys with the values that change nothing. No values means any.
inline void take_idle(const Json& table, const Part& part, Config& config) {
  for (const Json& row : table) {
    if (std::ranges::count(row[0], Json(part.family())) == 0) continue;
    for (const auto& [key, values] : row[1].items()) {
      values.empty() ? config.ignore({key.c_str()}) : config.expect(key, values.get<Json::array_t>());
    }
  }
}

/// Takes what every layer and model has, and the idle settings of this one's class.
inline void take_idle_settings(const Part& part, Config& config) {
  static const Json table = Json::parse(R"([
    [["Sequential"], {"build_input_shape": []}],
    [["InputLayer"], {"batch_shape": [], "optional": [], "sparse": [false, null], "ragged": [false, null]}],
    [["Dense", "Embedding"], {"quantization_config": [null]}],
    [["Embedding"], {"input_length": [], "mask_zero": [false, null]}],
    [["Conv", "ConvTranspose", "DepthwiseConv", "SeparableConv"], {"rank": []}],
    [["ConvTranspose", "DepthwiseConv", "SeparableConv"], {"groups": [1]}],
    [["ConvTranspose"], {"output_padding": [null]}],
    [["Conv", "ConvTranspose", "DepthwiseConv", "SeparableConv", "MaxPooling", "AveragePooling",
      "GlobalMaxPooling", "GlobalAveragePooling", "UpSampling", "ZeroPadding", "Cropping", "Flatten",
      "SpatialDropout"], {"data_format": ["channels_last", null]}],
    [["BatchNormalization"], {"fused": [], "renorm": [false, null], "renorm_clipping": [], "renorm_momentum": [],
                              "virtual_batch_size": [null]}],
    [["LayerNormalization"], {"rms_scaling": [false, null]}],
    [["Normalization"], {"invert": [false, null]}],
    [["Softmax"], {"robust_masking": []}],
    [["ReLU"], {"threshold": [0]}],
    [["Dropout", "SpatialDropout", "SimpleRNN", "LSTM", "GRU", "MultiHeadAttention"], {"seed": [], "rng_type": []}],
    [["SimpleRNN", "LSTM", "GRU"],
     {"implementation": [], "unroll": [], "use_cudnn": [], "zero_output_for_mask": [], "use_bias": [true, 1],
      "stateful": [false, null], "return_state": [false, null], "time_major": [false, null]}],
    [["Bidirectional"], {"merge_mode": ["concat"]}],
    [["MultiHeadAttention"],
     {"query_shape": [], "key_shape": [], "value_shape": [], "flash_attention": [], "attention_axes": [1, [1], null],
      "output_shape": [null], "sliding_window": [null], "use_gate": [false], "softmax_robust_masking": [false]}]
  ])");
  config.ignore({"name", "trainable", "dynamic", "autocast", "batch_input_shape", "input_shape"});
  // Up to Keras 2.1, an Embedding's type was that of its tokens.
  const Json dtype = config.take("dtype");
  if (!part.is({"Embedding"}) || !is_integer_type(dtype)) expect_floating(dtype);
  take_idle(table, part, config);
}

inline void take_idle_arguments(const Part& part, Config& arguments) {
  static const Json table = Json::parse(R"([
    [["SimpleRNN", "LSTM", "GRU", "Bidirectional"], {"initial_state": [null], "constants": [null]}],
    [["MultiHeadAttention"], {"query_mask": [null], "key_mask": [null], "value_mask": [null],
                              "attention_mask": [null], "return_attention_scores": [false, null]}],
    [["TFOpLambda"], {"name": []}]
  ])");
  arguments.expect("mask", {nullptr});
  arguments.expect("training", {false, nullptr});
  take_idle(table, part, arguments);
}

}  // namespace tenon::detail::keras
