#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/saved_array.hpp"
#include "tenon/data/image/write.hpp"
#include "tenon/model/inventory.hpp"
#include "tenon/store/event_file.hpp"

// What TensorBoard shows, in the messages of TensorFlow's summary.proto and graph.proto.

namespace tenon::detail::summaries {

/// A Summary with one Value.
TENON_LAZY TENON_COLD std::string tagged(std::string_view tag, Message& value) {
  return Message{}.message(1, value.string(1, tag)).bytes;
}

TENON_LAZY TENON_COLD std::string scalar(std::string_view tag, double value) {
  constexpr int simple_value = 2;
  return tagged(tag, Message{}.real32(simple_value, static_cast<float>(value)));
}

/// Calls `visit(index, value)`, with no copy of the whole.
void each_value(const SavedArray& array, const auto& visit) {
  array.each_chunk<float>([&](std::size_t first, std::span<const float> values) {
    for (const float value : values) visit(first++, value);
  });
}

TENON_LAZY std::pair<float, float> range_of(const SavedArray& array) {
  std::pair<float, float> range{INFINITY, -INFINITY};
  each_value(array, [&](std::size_t /*index*/, float value) {
    range = {std::min(range.first, value), std::max(range.second, value)};
  });
  return range;
}

TENON_LAZY TENON_COLD std::string histogram(std::string_view tag, const SavedArray& values) {
  enum : std::uint8_t { min = 1, max, num, sum, sum_squares, bucket_limit, bucket, histo = 5 };
  const std::pair<float, float> range = range_of(values);
  const double least = range.first;
  const double most = range.second;
  const std::size_t buckets = least < most ? 30 : 1;
  const double width = (most - least) / static_cast<double>(buckets);
  std::vector<double> counts(buckets);
  double total = 0;
  double squares = 0;
  each_value(values, [&](std::size_t /*index*/, double value) {
    ++counts[value < most ? std::min(buckets - 1, static_cast<std::size_t>((value - least) / width))
                          : buckets - 1];
    total += value;
    squares += value * value;
  });
  Message message;
  message.real64(min, least).real64(max, most).real64(num, static_cast<double>(values.size()));
  message.real64(sum, total).real64(sum_squares, squares);
  for (double edges = 0; const double count : counts)
    message.real64(bucket_limit, least + ++edges * width).real64(bucket, count);
  return tagged(tag, Message{}.message(histo, message));
}

/// A kernel as a grid, with a row for each input and a column for each output. A cell is one weight, or one
/// window of a convolution. Grey is 0. A large kernel shows its first rows and columns.
TENON_LAZY TENON_COLD std::string image(std::string_view tag, const SavedArray& values) {
  const std::vector<std::size_t>& shape = values.shape;
  enum : std::uint8_t { height_field = 1, width_field, colorspace, encoded_image, image_field = 4 };
  constexpr std::size_t most_pixels = 512;
  const std::size_t outputs = shape.back();
  const std::size_t inputs = shape[shape.size() - 2];
  const std::size_t across = shape.size() > 2 ? shape[shape.size() - 3] : 1;
  const std::size_t down = shape.size() > 3 ? shape[0] : 1;
  const std::size_t border = across * down > 1 ? 1 : 0;
  const std::size_t height = std::min(inputs * (down + border) - border, most_pixels);
  const std::size_t width = std::min(outputs * (across + border) - border, most_pixels);

  const auto [least, most] = range_of(values);
  const float reach = std::max({-least, most, 1e-30F});
  std::vector<std::uint8_t> pixels(height * width, 255);
  each_value(values, [&](std::size_t index, float weight) {
    const std::size_t tap = index / outputs / inputs;
    const std::size_t row = index / outputs % inputs * (down + border) + tap / across;
    const std::size_t column = index % outputs * (across + border) + tap % across;
    if (row < height && column < width)
      pixels[row * width + column] = static_cast<std::uint8_t>(128 + 127 * (weight / reach));
  });
  Message message;
  message.integer(height_field, static_cast<std::int64_t>(height))
      .integer(width_field, static_cast<std::int64_t>(width));
  message.integer(colorspace, 1).string(encoded_image, tenon::encode_png({pixels, {height, width}}));
  return tagged(tag, Message{}.message(image_field, message));
}

/// A NodeDef. The `_output_shapes` attribute labels the edges that leave it.
TENON_LAZY TENON_COLD Message node(const std::string& name, const Outline& part,
                                   const std::vector<std::string>& inputs) {
  enum : std::uint8_t { name_field = 1, op, input, attr = 5, list = 1, list_shape = 7, dim = 2 };
  Message shape;
  shape.message(dim, Message{}.integer(1, -1));
  for (const int extent : part.output) shape.message(dim, Message{}.integer(1, extent));
  Message definition;
  definition.string(name_field, name).string(op, part.kind);
  for (const std::string& source : inputs) {
    if (!source.empty()) definition.string(input, source);
  }
  const Message shapes = Message{}.message(list, Message{}.message(list_shape, shape));
  return definition.message(attr, Message{}.string(1, "_output_shapes").message(2, shapes));
}

/// Adds a part to a GraphDef, and gives the name of its last node. A composite is a scope, which can be
/// opened.
TENON_LAZY TENON_COLD std::string add_nodes(Message& graph, const Outline& part, const std::string& scope,
                                            const std::string& input) {
  const bool leaf = part.children.empty();
  const std::string inner = leaf || part.kind == "sequential" ? scope : scope + part.name + '/';
  std::vector<std::string> ends{input};
  for (const Outline& child : part.children) {
    ends.push_back(add_nodes(graph, child, inner, part.merges() ? input : ends.back()));
  }
  if (!leaf && !part.merges()) return ends.back();
  // The input reaches a merge only as a residual's bare shortcut.
  if (part.children.size() > 1) ends.erase(ends.begin());
  const std::string name = inner + (leaf ? part.name : "merge");
  graph.message(1, node(name, part, ends));
  return name;
}

TENON_LAZY TENON_COLD std::string graph(const Outline& whole) {
  Message definition;
  add_nodes(definition, whole, "", "");
  return definition.bytes;
}

}  // namespace tenon::detail::summaries
