#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/data/records/feature.hpp"
#include "tenon/data/records/protobuf.hpp"
#include "tenon/data/records/record.hpp"

namespace tenon {

namespace detail {

/// The messages of a map in a record, by their keys.
class FeatureIndex {
 public:
  /// Reads the map that the record holds in `field`. Of equal keys, the last wins.
  TENON_LAZY_ENTRY FeatureIndex(const Record& record, std::uint32_t field);

  [[nodiscard]] bool contains(std::string_view key) const { return messages_.contains(key); }

  /// In alphabetical order.
  TENON_LAZY_ENTRY [[nodiscard]] std::vector<std::string_view> keys() const;

 protected:
  TENON_LAZY_ENTRY [[nodiscard]] FeatureSource at(std::string_view key) const;

 private:
  Record record_;
  std::map<std::string_view, std::string_view> messages_;
};

}  // namespace detail

/// Features by name. It shares the record's bytes, and keeps them alive.
template <class Value>
class FeatureMap : public detail::FeatureIndex {
 public:
  FeatureMap(const Record& record, std::uint32_t field) : FeatureIndex{record, field} {}

  [[nodiscard]] Value operator[](std::string_view key) const { return Value{at(key)}; }
};

/// A record read as a `tf.train.SequenceExample`.
struct SequenceExample {
  TENON_LAZY_ENTRY explicit SequenceExample(const Record& record);

  FeatureMap<Feature> context;
  FeatureMap<FeatureList> sequences;
};

/// A record read as a `tf.train.Example`: `Example{record}["label"].number<int>()`.
struct Example : FeatureMap<Feature> {
  TENON_LAZY_ENTRY explicit Example(const Record& record);
};

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/records/example.ipp"
#endif
