#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "tenon/core/error.hpp"

namespace tenon {

/// Which list a feature holds. The values are the lists' field numbers.
enum class FeatureKind : std::uint8_t { none, bytes, floats, int64s };

namespace detail {

// The field numbers of tensorflow/core/example/{example,feature}.proto.
inline constexpr std::uint32_t features_field = 1;   // Example.features and SequenceExample.context.
inline constexpr std::uint32_t sequences_field = 2;  // SequenceExample.feature_lists.
inline constexpr std::uint32_t items_field = 1;      // The only field of every list and map.
inline constexpr std::uint32_t key_field = 1;
inline constexpr std::uint32_t value_field = 2;

/// Calls `read(reader)` at each field of `message`. It returns whether it took the value; others are skipped.
template <class Read>
void each_field(std::string_view message, Read read) {
  try {
    protozero::pbf_reader reader{message.data(), message.size()};
    while (reader.next()) {
      if (!read(reader)) reader.skip();
    }
  } catch (const protozero::exception& error) {
    fail("not an Example: the payload is not a valid protocol buffer (", error.what(), ')');
  }
}

/// Calls `visit(number, content)` for each field that is a string or a message.
template <class Visit>
void each_part(std::string_view message, Visit visit) {
  each_field(message, [&](protozero::pbf_reader& reader) {
    if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) return false;
    const std::uint32_t number = reader.tag();
    const auto content = reader.get_view();
    visit(number, std::string_view{content.data(), content.size()});
    return true;
  });
}

/// Calls `visit(content)` for each string or message in one field.
template <class Visit>
void each_part(std::string_view message, std::uint32_t field, Visit visit) {
  each_part(message, [&](std::uint32_t number, std::string_view content) {
    if (number == field) visit(content);
  });
}

/// Calls `visit(number)` for each value of a FloatList or an Int64List, packed or not.
template <class Visit>
void each_number(std::string_view list, FeatureKind kind, Visit visit) {
  using Wire = protozero::pbf_wire_type;
  const bool floats = kind == FeatureKind::floats;
  each_field(list, [&](protozero::pbf_reader& reader) {
    const bool packed = reader.wire_type() == Wire::length_delimited;
    if (reader.tag() != items_field ||
        !(packed || reader.wire_type() == (floats ? Wire::fixed32 : Wire::varint))) {
      return false;
    }
    if (!packed) {
      floats ? visit(reader.get_float()) : visit(reader.get_int64());
    } else if (floats) {
      for (const float value : reader.get_packed_float()) visit(value);
    } else {
      for (const std::int64_t value : reader.get_packed_int64()) visit(value);
    }
    return true;
  });
}

}  // namespace detail
}  // namespace tenon
