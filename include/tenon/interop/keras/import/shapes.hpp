#pragma once

#include <algorithm>
#include <cstddef>

#include "tenon/interop/keras/import/config.hpp"

// The shapes of a file's layers, which decide what its axes mean and where its merges broadcast.

namespace tenon::detail::keras {

inline Json::number_integer_t size_of(const Sizes& shape) {
  Json::number_integer_t size = 1;
  for (const auto extent : shape) {
    if (extent <= 0 || extent > largest_size / size)
      fail("a tensor cannot have the shape ", shape_text(shape));
    size *= extent;
  }
  return size;
}

inline void expect_rank(const Sizes& input, std::size_t rank) {
  if (input.size() != rank) fail("expected an input of rank ", rank, ", found the shape ", shape_text(input));
}

/// The extent along one axis after a layer that slides a window, pads, crops or enlarges.
inline Json::number_integer_t extent_after(const Part& part, std::size_t axis,
                                           Json::number_integer_t extent) {
  const auto along = [&](const char* key) -> Json::number_integer_t {
    return part.settings.contains(key) ? part.settings[key][axis].get<int>() : 1;
  };
  if (part.is({"UpSampling"})) return extent * along("size");
  if (part.is({"ZeroPadding", "Cropping"})) {
    const auto margins = part.settings.front()[axis].get<Sizes>();
    return extent + (part.is({"Cropping"}) ? -1 : 1) * (margins[0] + margins[1]);
  }
  const auto stride = along("strides");
  const auto span = (along("kernel_size") * along("pool_size") - 1) * along("dilation_rate") + 1;
  const bool valid = part.settings["padding"] == "valid";
  if (part.is({"ConvTranspose"})) return extent * stride + (valid && span > stride ? span - stride : 0);
  return (extent - (valid ? span : 1) + stride) / stride;
}

inline Sizes output_of(const Part& part, Sizes shape) {
  const Json& settings = part.settings;
  const auto number = [&](const char* key) { return settings.value(key, Json::number_integer_t{1}); };
  if (part.rank() > 0) expect_rank(shape, part.rank() + 1);

  if (part.is({"GlobalAveragePooling", "GlobalMaxPooling"})) return {shape.back()};
  if (part.is({"Flatten"})) return {size_of(shape)};
  if (part.is({"Reshape"})) {
    auto target = settings["target_shape"].get<Sizes>();
    if (size_of(target) != size_of(shape))
      fail("cannot reshape ", shape_text(shape), " to ", shape_text(target));
    return target;
  }
  if (part.is({"Permute"})) {
    const auto axes = settings["dims"].get<Sizes>();
    Sizes permuted(shape.size());
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const auto place = std::ranges::find(axes, static_cast<int>(i) + 1);
      if (place == axes.end()) Config::refuse("dims", axes);
      permuted[place - axes.begin()] = shape[i];
    }
    return permuted;
  }
  if (part.is({"RepeatVector"})) {
    expect_rank(shape, 1);
    return {number("n"), shape[0]};
  }
  if (part.is({"MultiHeadAttention"})) expect_rank(shape, 2);
  if (part.recurrent()) {
    expect_rank(shape, 2);
    shape.back() = number("units") * (part.is({"Bidirectional"}) ? 2 : 1);
    return settings["return_sequences"] == true ? shape : Sizes{shape.back()};
  }
  if (part.is({"Embedding"})) shape.push_back(number("output_dim"));
  if (part.is({"Dense"})) shape.back() = number("units");
  if (part.rank() > 0 && !part.is({"SpatialDropout"})) {
    for (std::size_t axis = 0; axis < part.rank(); ++axis)
      shape[axis] = extent_after(part, axis, shape[axis]);
    shape.back() = settings.value("filters", shape.back() * number("depth_multiplier"));
  }
  return shape;
}

}  // namespace tenon::detail::keras
