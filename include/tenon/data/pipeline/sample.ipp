#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/sample.hpp"

namespace tenon {
namespace detail {

TENON_COLD TENON_COMPILED std::shared_ptr<const std::string> source_name(std::string name) {
  return name.empty() ? nullptr : std::make_shared<const std::string>(std::move(name));
}

}  // namespace detail

TENON_COLD TENON_COMPILED std::string Origin::text(std::size_t n) const {
  if (parts && n < parts->size()) return (*parts)[n].text();
  const std::string name = source ? *source : "";
  if (unit != nullptr) return detail::text(name, name.empty() ? "" : ", ", unit, ' ', index + n);
  return n == 0 && source ? name : detail::text("sample ", n, source ? " of the batch from " : "", name);
}

}  // namespace tenon
