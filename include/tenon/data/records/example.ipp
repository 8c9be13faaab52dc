#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/records/example.hpp"

namespace tenon {
namespace detail {

TENON_LAZY_ENTRY FeatureIndex::FeatureIndex(const Record& record, std::uint32_t field) : record_{record} {
  const auto add = [this](std::string_view entry) {
    std::string_view key;
    std::string_view message;
    each_part(entry, [&](std::uint32_t number, std::string_view content) {
      if (number == key_field) key = content;
      if (number == value_field) message = content;
    });
    messages_[key] = message;
  };
  const auto add_map = [&](std::string_view map) { each_part(map, items_field, add); };
  located([&] { return record.origin(); }, [&] { each_part(record.bytes(), field, add_map); });
}

TENON_LAZY_ENTRY std::vector<std::string_view> FeatureIndex::keys() const {
  std::vector<std::string_view> all;
  all.reserve(messages_.size());
  for (const auto& entry : messages_) all.push_back(entry.first);
  return all;
}

TENON_LAZY_ENTRY FeatureSource FeatureIndex::at(std::string_view key) const {
  const auto found = messages_.find(key);
  if (found == messages_.end())
    fail(record_.origin(), ": expected a feature named '", key, "', found ", listed(keys()));
  return {.record = record_, .key = found->first, .message = found->second};
}

}  // namespace detail

TENON_LAZY_ENTRY SequenceExample::SequenceExample(const Record& record)
    : context{record, detail::features_field}, sequences{record, detail::sequences_field} {}

TENON_LAZY_ENTRY Example::Example(const Record& record) : FeatureMap{record, detail::features_field} {
  const auto sequences = FeatureMap<FeatureList>{record, detail::sequences_field}.keys();
  if (!sequences.empty()) {
    detail::fail(record.origin(), ": expected an Example, found a SequenceExample with the sequences ",
                 detail::listed(sequences));
  }
}

}  // namespace tenon
