#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <string>
#include <utility>

#include "tenon/interop/keras/json.hpp"

namespace tenon::detail::keras {

/// The largest extent or count that a configuration may give.
inline constexpr Json::number_integer_t largest_size = std::numeric_limits<int>::max();

/// The settings of a layer, a model or a regularizer, or the arguments of a call. Each is taken out as it is
/// understood, and `finish` refuses whatever is left, so that nothing goes unnoticed. None is a value like
/// any other: it stands for the default only where the reader says so.
class Config {
 public:
  explicit Config(Json settings) : rest_(std::move(settings)) {
    if (!rest_.is_object()) fail("expected a configuration, found ", shown(rest_));
  }

  Json take(const std::string& key, const Json& if_absent = {}) {
    const auto entry = rest_.find(key);
    if (entry == rest_.end()) return if_absent;
    Json found = std::move(*entry);
    rest_.erase(entry);
    return found;
  }

  /// For a setting whose None Keras replaces by the default.
  Config& none_is_default(const std::string& key) {
    if (rest_.contains(key) && rest_[key].is_null()) rest_.erase(key);
    return *this;
  }

  /// For settings that have no bearing on the arithmetic, whatever their values.
  void ignore(std::initializer_list<const char*> keys) {
    for (const char* key : keys) rest_.erase(key);
  }

  [[noreturn]] static void refuse(const std::string& key, const Json& value) {
    fail("Tenon has no equal of ", shown(key), " = ", shown(value));
  }

  /// The setting must be absent, or one of these.
  void expect(const std::string& key, const Json::array_t& allowed) {
    const Json found = take(key, allowed[0]);
    if (std::ranges::find(allowed, found) == allowed.end()) refuse(key, found);
  }

  /// A setting that Python tests for truth.
  bool flag(const std::string& key, bool if_absent) {
    const Json found = take(key, if_absent);
    if (found == true || found == 1) return true;
    if (found != false && found != 0 && !found.is_null()) refuse(key, found);
    return false;
  }

  /// A setting of the same type as its default. A default of 0 stands for a size that must be given.
  Json like(const std::string& key, const Json& example) {
    if (example.is_boolean()) return flag(key, example.get<bool>());
    return checked(key, take(key, example), example);
  }

  /// `count` sizes, or one for all.
  Sizes sizes(const std::string& key, std::size_t count, const Json& if_absent) {
    Json found = take(key, if_absent);
    if (found.is_number()) found = Json(count, found);
    if (!found.is_array() || found.size() != count) refuse(key, found);
    for (const Json& size : found) checked(key, size, 1);
    return found.get<Sizes>();
  }

  void finish() const {
    if (!rest_.empty()) refuse(rest_.begin().key(), rest_.front());
  }

  static Json checked(const std::string& key, const Json& found, const Json& example) {
    if (example.is_number_float()) {
      if (!found.is_number() || !std::isfinite(found.get<float>())) refuse(key, found);
      return found.get<double>();
    }
    const bool is_size =
        found.is_number_integer() && found.get<double>() > 0 && found.get<double>() <= largest_size;
    if (example.is_number() ? !is_size : found.type() != example.type()) refuse(key, found);
    return found;
  }

 private:
  Json rest_;
};

}  // namespace tenon::detail::keras
