#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/records/feature.hpp"
#include "tenon/data/records/protobuf.hpp"
#include "tenon/data/records/record.hpp"

namespace tenon {

/// Features by name. It shares the record's bytes, and keeps them alive.
template <class Value>
class FeatureMap {
 public:
  /// Reads the map that the record holds in `field`. Of equal keys, the last wins.
  FeatureMap(const Record& record, std::uint32_t field) : record_{record} {
    detail::located([&] { return record.origin(); },
                    [&] {
                      detail::each_part(record.bytes(), field, [&](std::string_view map) {
                        detail::each_part(map, detail::items_field,
                                          [&](std::string_view entry) { add(entry); });
                      });
                    });
  }

  [[nodiscard]] bool contains(std::string_view key) const { return messages_.contains(key); }

  /// In alphabetical order.
  [[nodiscard]] std::vector<std::string_view> keys() const {
    std::vector<std::string_view> all;
    all.reserve(messages_.size());
    for (const auto& entry : messages_) all.push_back(entry.first);
    return all;
  }

  [[nodiscard]] Value operator[](std::string_view key) const {
    const auto found = messages_.find(key);
    if (found == messages_.end()) {
      detail::fail(record_.origin(), ": expected a feature named '", key, "', found ",
                   detail::listed(keys()));
    }
    return Value{{.record = record_, .key = found->first, .message = found->second}};
  }

 private:
  void add(std::string_view entry) {
    std::string_view key;
    std::string_view message;
    detail::each_part(entry, [&](std::uint32_t number, std::string_view content) {
      if (number == detail::key_field) key = content;
      if (number == detail::value_field) message = content;
    });
    messages_[key] = message;
  }

  Record record_;
  std::map<std::string_view, std::string_view> messages_;
};

/// A record read as a `tf.train.SequenceExample`.
struct SequenceExample {
  explicit SequenceExample(const Record& record)
      : context{record, detail::features_field}, sequences{record, detail::sequences_field} {}

  FeatureMap<Feature> context;
  FeatureMap<FeatureList> sequences;
};

/// A record read as a `tf.train.Example`: `Example{record}["label"].number<int>()`.
struct Example : FeatureMap<Feature> {
  explicit Example(const Record& record) : FeatureMap{record, detail::features_field} {
    const auto sequences = FeatureMap<FeatureList>{record, detail::sequences_field}.keys();
    if (!sequences.empty()) {
      detail::fail(record.origin(), ": expected an Example, found a SequenceExample with the sequences ",
                   detail::listed(sequences));
    }
  }
};

}  // namespace tenon
