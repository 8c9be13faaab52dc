#pragma once

#include <protozero/pbf_writer.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/function_ref.hpp"
#include "tenon/data/records/example_builder.hpp"

namespace tenon {
namespace detail {

TENON_LAZY_ENTRY void append_item(std::string& list, std::string_view item) {
  protozero::pbf_writer{list}.add_bytes(items_field, item.data(), item.size());
}

TENON_LAZY_ENTRY std::string encode_list(FeatureKind kind, std::string_view list) {
  std::string feature;
  protozero::pbf_writer{feature}.add_bytes(static_cast<std::uint32_t>(kind), list.data(), list.size());
  return feature;
}

TENON_LAZY_ENTRY std::string encode_floats(const std::vector<float>& numbers) {
  std::string list;
  protozero::pbf_writer{list}.add_packed_float(items_field, numbers.begin(), numbers.end());
  return encode_list(FeatureKind::floats, list);
}

TENON_LAZY_ENTRY std::string encode_integers(const std::vector<std::int64_t>& numbers) {
  std::string list;
  protozero::pbf_writer{list}.add_packed_int64(items_field, numbers.begin(), numbers.end());
  return encode_list(FeatureKind::int64s, list);
}

TENON_LAZY void write_map(const std::map<std::string, std::string>& messages, protozero::pbf_writer map) {
  for (const auto& [key, message] : messages) {
    protozero::pbf_writer entry{map, items_field};
    entry.add_string(key_field, key);
    entry.add_bytes(value_field, message);
  }
}

}  // namespace detail

TENON_LAZY_ENTRY std::string ExampleBuilder::bytes() const {
  std::string payload;
  protozero::pbf_writer example{payload};
  detail::write_map(features_, {example, detail::features_field});
  detail::write_map(sequences_, {example, detail::sequences_field});
  return payload;
}

TENON_LAZY_ENTRY ExampleBuilder& ExampleBuilder::insert(Messages& messages, const std::string& key,
                                                        detail::FunctionRef<std::string()> encode) {
  detail::located("feature '" + key + "'", [&] {
    if (!messages.emplace(key, encode()).second) detail::fail("it was added twice");
  });
  return *this;
}

}  // namespace tenon
