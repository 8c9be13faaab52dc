#pragma once

#include "tenon/interop/keras/description.hpp"

#include <initializer_list>
#include <string_view>

#include "tenon/core/config.hpp"

namespace tenon::detail::keras {

TENON_COLD TENON_COMPILED void append(Settings& settings, const Settings& more, std::string_view group) {
  for (Setting setting : more) {
    if (!group.empty()) setting.group = group;
    settings.push_back(setting);
  }
}

TENON_COLD TENON_COMPILED Settings regularizers(std::initializer_list<Regularizer> each) {
  Settings tuning;
  for (const auto& [key, l1, l2] : each) {
    if (l1 != 0 || l2 != 0) append(tuning, {{"l1", l1}, {"l2", l2}}, key);
  }
  return tuning;
}

}  // namespace tenon::detail::keras
