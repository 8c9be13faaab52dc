#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/records/feature.hpp"

namespace tenon {

TENON_LAZY_ENTRY Feature::Feature(const detail::FeatureSource& source)
    : source_{source}, lists_{source.message} {
  // As in any `oneof`, a list of another kind replaces those before it, and one of the same kind adds to
  // them.
  detail::located(source_, [&] {
    const char* previous_end = source_.message.data();
    detail::each_part(source_.message, [&](std::uint32_t number, std::string_view list) {
      if (number > static_cast<std::uint32_t>(FeatureKind::int64s)) return;
      if (static_cast<FeatureKind>(number) != kind_) lists_ = {previous_end, lists_.data() + lists_.size()};
      kind_ = static_cast<FeatureKind>(number);
      previous_end = list.data() + list.size();
    });
  });
}

TENON_LAZY_ENTRY std::size_t Feature::size() const {
  if (kind_ == FeatureKind::bytes) return byte_strings().size();
  std::size_t count = 0;
  detail::located(source_, [&] { each_number([&](auto /*value*/) { ++count; }); });
  return count;
}

template <class Visit>
void Feature::each_string(Visit visit) const {
  detail::located(source_, [&] {
    if (kind_ > FeatureKind::bytes)
      detail::fail("expected bytes, found ", kind_ == FeatureKind::floats ? "floats" : "integers");
    each_list([&](std::string_view list) { detail::each_part(list, detail::items_field, visit); });
  });
}

TENON_LAZY_ENTRY std::vector<std::string_view> Feature::byte_strings() const {
  std::vector<std::string_view> strings;
  each_string([&](std::string_view string) { strings.push_back(string); });
  return strings;
}

TENON_LAZY_ENTRY std::string_view Feature::bytes() const {
  std::string_view last;
  std::size_t count = 0;
  each_string([&](std::string_view string) { last = string, ++count; });
  if (count != 1) detail::fail(source_(), ": expected 1 byte string, found ", count);
  return last;
}

TENON_LAZY_ENTRY FeatureList::FeatureList(const detail::FeatureSource& source) : source_{source} {
  std::vector<std::string_view> messages;
  detail::located(source, [&] {
    detail::each_part(source.message, detail::items_field,
                      [&](std::string_view step) { messages.push_back(step); });
  });
  steps_.reserve(messages.size());
  for (const auto step : messages)
    steps_.emplace_back(detail::FeatureSource{source.record, source.key, step});
}

#if defined(TENON_PRECOMPILED)
template void Feature::copy_to(std::span<float>) const;
template void Feature::copy_to(std::span<std::uint8_t>) const;
template void Feature::copy_to(std::span<std::int32_t>) const;
template void Feature::copy_to(std::span<std::int64_t>) const;
#endif

}  // namespace tenon
