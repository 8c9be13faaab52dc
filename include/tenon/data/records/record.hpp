#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/data/pipeline/sample.hpp"
#include "tenon/data/pipeline/storage.hpp"

namespace tenon {
namespace detail {

/// Recycled, uninitialised memory that views can keep alive.
template <class T>
std::shared_ptr<T> allocate_shared_values(std::size_t count) {
  return std::static_pointer_cast<T>(allocate_shared_block(count * sizeof(T)));
}

}  // namespace detail

/// The payload of one record, not yet decoded. Copies share the bytes.
class Record {
 public:
  Record(std::shared_ptr<const char> storage, std::size_t size) : storage_{std::move(storage)}, size_{size} {}

  /// Copies a payload that came from elsewhere.
  TENON_LAZY explicit Record(std::string_view payload) : size_{payload.size()} {
    const auto copy = detail::allocate_shared_values<char>(size_);
    payload.copy(copy.get(), size_);
    storage_ = copy;
  }

  [[nodiscard]] std::string_view bytes() const& { return {storage_.get(), size_}; }
  [[nodiscard]] std::string bytes() const&& { return {storage_.get(), size_}; }
  [[nodiscard]] const std::shared_ptr<const char>& storage() const { return storage_; }
  [[nodiscard]] std::string origin(std::size_t n = 0) const {
    return from.known() ? from.text(n) : "a record in memory";
  }
  [[nodiscard]] std::size_t heap_bytes() const { return size_; }

  Origin from{};

 private:
  std::shared_ptr<const char> storage_;
  std::size_t size_;
};

}  // namespace tenon
