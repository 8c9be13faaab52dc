#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "tenon/interop/keras/part.hpp"

// JSON as Python writes it.

namespace tenon::detail::keras {

/// Python writes Infinity and NaN, which JSON lacks. They are wrapped here, and `unwrap` restores them.
inline std::string with_floats_wrapped(std::string_view source) {
  std::string result;
  bool quoted = false;
  while (!source.empty()) {
    std::size_t length = quoted && source[0] == '\\' ? 2 : 1;
    if (source[0] == '"') quoted = !quoted;
    bool wraps = false;
    for (const std::string_view word : {"Infinity", "-Infinity", "NaN"}) {
      if (!quoted && source.starts_with(word)) wraps = true, length = word.size();
    }
    if (wraps) result += R"({"__float__":")";
    result += source.substr(0, length);
    if (wraps) result += R"("})";
    source.remove_prefix(std::min(length, source.size()));
  }
  return result;
}

/// Replaces Python's tuples and NumPy's values, however a release has wrapped them, by plain JSON.
inline void unwrap(Json& value, int depth = 0) {
  if (depth > 200) fail("the configuration is nested more than 200 deep");
  if (!value.is_structured()) return;
  for (Json& child : value) unwrap(child, depth + 1);
  if (!value.is_object()) return;
  const auto says = [&](const char* key, const char* word) {
    return value.contains(key) && value[key] == word;
  };
  if (value.contains("__float__")) {
    using Limits = std::numeric_limits<double>;
    value = says("__float__", "NaN") ? Limits::quiet_NaN()
                                     : (says("__float__", "Infinity") ? 1 : -1) * Limits::infinity();
  } else if (says("type", "ndarray")) {
    value = Json(value.at("value"));
  } else if (says("class_name", "__tuple__") || says("class_name", "__numpy__") ||
             says("class_name", "__tensor__")) {
    value = Json(value.contains("items") ? value["items"] : value.at("config").at("value"));
  }
}

/// Runs `work`, which takes JSON apart on trust, and reports JSON of another form as an Error.
inline decltype(auto) reading_json(const auto& work) try {
  return work();
} catch (const Json::exception& error) {
  fail("the configuration is not as Keras writes it: ", error.what());
}

inline Json parse_json(std::string_view source) {
  return reading_json([&] {
    Json value = Json::parse(with_floats_wrapped(source));
    // `json.dump(model.to_json(), file)` writes the JSON as one string.
    if (value.is_string()) value = Json::parse(with_floats_wrapped(value.get<std::string>()));
    unwrap(value);
    return value;
  });
}

}  // namespace tenon::detail::keras
