#pragma once

#include <hdf5.h>

#include <string>
#include <utility>

#include "tenon/core/error.hpp"
#include "tenon/interop/keras/hdf5/driver.hpp"

namespace tenon::detail::hdf5 {

/// Throws the library's own account of what went wrong, if `result` says that something did.
template <class Result>
Result checked(Result result) {
  if (result >= 0) return result;
  std::string cause;
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* found) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(found) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
  fail("truncated or corrupt HDF5 data (", cause, ')');
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_{checked(id)} {}
  Handle(Handle&& other) noexcept : id_{std::exchange(other.id_, H5I_INVALID_HID)} {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): it stands for the id.

 private:
  hid_t id_;
};

/// While it lives, the library does not print its errors.
class Silence {
 public:
  Silence() {
    H5Eget_auto2(H5E_DEFAULT, &print_, &context_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Silence(const Silence&) = delete;
  ~Silence() { H5Eset_auto2(H5E_DEFAULT, print_, context_); }

 private:
  H5E_auto2_t print_ = nullptr;
  void* context_ = nullptr;
};

/// How the library reaches a medium. Both must outlive the file.
struct Access {
  explicit Access(Medium& medium) {
    const Medium* const address = &medium;
    checked(H5Pset_driver(list, driver, static_cast<const void*>(&address)));
  }

  H5FD_class_t description = Driver::description();
  Handle driver{H5FDregister(&description)};
  Handle list{H5Pcreate(H5P_FILE_ACCESS)};
};

}  // namespace tenon::detail::hdf5
