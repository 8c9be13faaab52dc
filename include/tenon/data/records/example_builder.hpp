#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/function_ref.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/records/protobuf.hpp"

namespace tenon {
namespace detail {

/// Adds a string or a message to a list.
TENON_LAZY_ENTRY void append_item(std::string& list, std::string_view item);

// These give Feature messages.
TENON_LAZY_ENTRY std::string encode_list(FeatureKind kind, std::string_view list);
TENON_LAZY_ENTRY std::string encode_floats(const std::vector<float>& numbers);
TENON_LAZY_ENTRY std::string encode_integers(const std::vector<std::int64_t>& numbers);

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
    if constexpr (std::floating_point<Value>) {
      return encode_floats(feature_numbers<float>(values));
    } else if constexpr (std::integral<Value>) {
      return encode_integers(feature_numbers<std::int64_t>(values));
    } else {
      std::string list;
      for (const auto& string : values) append_item(list, string);
      return encode_list(FeatureKind::bytes, list);
    }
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
      for (const auto& step : steps) detail::append_item(list, detail::encode_feature(step));
      return list;
    });
  }

  /// The payload of a record.
  TENON_LAZY_ENTRY [[nodiscard]] std::string bytes() const;

 private:
  using Messages = std::map<std::string, std::string>;

  TENON_LAZY_ENTRY ExampleBuilder& insert(Messages& messages, const std::string& key,
                                          detail::FunctionRef<std::string()> encode);

  Messages features_;
  Messages sequences_;
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/records/example_builder.ipp"
#endif
