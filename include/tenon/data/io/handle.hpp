#pragma once

namespace tenon::detail {

/// Owns what a C library made. It is a `unique_ptr` without the forty functions that each of those
/// instantiates.
template <class T, auto Release>
class CHandle {
 public:
  CHandle() = default;
  explicit CHandle(T* object) : object_{object} {}
  CHandle(CHandle&& other) noexcept : object_{other.release()} {}
  CHandle& operator=(CHandle&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~CHandle() { reset(); }

  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

  T* release() {
    T* const object = object_;
    object_ = nullptr;
    return object;
  }

  void reset(T* object = nullptr) {
    if (object_ != nullptr) static_cast<void>(Release(object_));
    object_ = object;
  }

 private:
  T* object_ = nullptr;
};

}  // namespace tenon::detail
