#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/records/protobuf.hpp"

namespace tenon {
namespace detail {

template <class Stored, class Values>
std::vector<Stored> feature_numbers(const Values& values) {
  std::vector<Stored> numbers;
  numbers.reserve(std::size(values));
  for (const auto value : values) numbers.push_back(convert_exactly<Stored>(value, numbers.size()));
  return numbers;
}

/// Encodes a string, a number, or a range of either, as a Feature message.
template <class Values>
std::string encode_feature(const Values& values) {
  if constexpr (std::convertible_to<Values, std::string_view>) {
    return encode_feature(std::array<std::string_view, 1>{values});
  } else if constexpr (Storable<Values>) {
    return encode_feature(std::array{values});
  } else {
    using Value = std::remove_cvref_t<decltype(*std::begin(values))>;
    std::string list;
    protozero::pbf_writer writer{list};
    FeatureKind kind = FeatureKind::bytes;
    if constexpr (std::floating_point<Value>) {
      const auto numbers = feature_numbers<float>(values);
      writer.add_packed_float(items_field, numbers.begin(), numbers.end());
      kind = FeatureKind::floats;
    } else if constexpr (std::integral<Value>) {
      const auto numbers = feature_numbers<std::int64_t>(values);
      writer.add_packed_int64(items_field, numbers.begin(), numbers.end());
      kind = FeatureKind::int64s;
    } else {
      for (const std::string_view string : values)
        writer.add_bytes(items_field, string.data(), string.size());
    }
    std::string feature;
    protozero::pbf_writer{feature}.add_bytes(static_cast<std::uint32_t>(kind), list);
    return feature;
  }
}

}  // namespace detail

/// Builds a `tf.train.Example`, or a `SequenceExample` once it has a sequence:
/// `writer.write(ExampleBuilder{}.add("label", 3).add("image", jpeg).bytes())`.
class ExampleBuilder {
 public:
  /// Adds a string, a number, or a range of either. Floats are stored as float32, and integers as int64.
  template <class Values>
  ExampleBuilder& add(const std::string& key, const Values& values) {
    return insert(features_, key, [&] { return detail::encode_feature(values); });
  }

  /// Adds a range of steps, each of which is anything that `add` takes.
  template <class Steps>
  ExampleBuilder& add_sequence(const std::string& key, const Steps& steps) {
    return insert(sequences_, key, [&] {
      std::string list;
      protozero::pbf_writer writer{list};
      for (const auto& step : steps) writer.add_bytes(detail::items_field, detail::encode_feature(step));
      return list;
    });
  }

  /// The payload of a record.
  [[nodiscard]] std::string bytes() const {
    std::string payload;
    protozero::pbf_writer example{payload};
    write(features_, {example, detail::features_field});
    write(sequences_, {example, detail::sequences_field});
    return payload;
  }

 private:
  using Messages = std::map<std::string, std::string>;

  template <class Encode>
  ExampleBuilder& insert(Messages& messages, const std::string& key, Encode encode) {
    detail::located("feature '" + key + "'", [&] {
      if (!messages.emplace(key, encode()).second) detail::fail("it was added twice");
    });
    return *this;
  }

  static void write(const Messages& messages, protozero::pbf_writer map) {
    for (const auto& [key, message] : messages) {
      protozero::pbf_writer entry{map, detail::items_field};
      entry.add_string(detail::key_field, key);
      entry.add_bytes(detail::value_field, message);
    }
  }

  Messages features_;
  Messages sequences_;
};

}  // namespace tenon
