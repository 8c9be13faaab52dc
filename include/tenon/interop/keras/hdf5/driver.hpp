#pragma once

#include <hdf5.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <new>
#include <span>
#include <string_view>

// A `.keras` file holds an HDF5 file inside a ZIP archive. HDF5's own drivers could reach that only through a
// whole copy in memory, so this one passes its reads and writes on.

namespace tenon::detail::hdf5 {

/// The bytes of an HDF5 file, wherever they are. Without `write`, they are read-only.
struct Medium {
  std::uint64_t size = 0;
  std::function<void(std::uint64_t offset, std::span<char> out)> read{};
  std::function<void(std::uint64_t offset, std::string_view bytes)> write{};
};

/// An open file. Its access list holds a `Medium*` for it.
class Driver : H5FD_t {
 public:
  static H5FD_class_t description() {
    H5FD_class_t table{};
#ifdef H5FD_CLASS_VERSION
    table.version = H5FD_CLASS_VERSION;
    table.value = H5_VFD_RESERVED + 84;  // Any number in the range that is left to applications.
#endif
    table.name = "tenon";
    table.maxaddr = std::numeric_limits<haddr_t>::max() / 2;
    table.fc_degree = H5F_CLOSE_WEAK;
    table.fapl_size = sizeof(Medium*);
    table.open = [](const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*most*/) -> H5FD_t* {
      return new (std::nothrow) Driver{**static_cast<Medium* const*>(H5Pget_driver_info(access))};
    };
    table.close = [](H5FD_t* file) -> herr_t { return delete &of(file), 0; };
    table.get_eof = [](const H5FD_t* file, H5FD_mem_t /*kind*/) -> haddr_t { return of(file).medium_.size; };
    table.get_eoa = [](const H5FD_t* file, H5FD_mem_t /*kind*/) { return of(file).end_; };
    table.set_eoa = [](H5FD_t* file, H5FD_mem_t /*kind*/, haddr_t end) -> herr_t {
      static_cast<Driver*>(file)->end_ = end;
      if (of(file).medium_.write) of(file).medium_.size = end;
      return 0;
    };
    table.read = [](H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t offset, std::size_t size,
                    void* out) {
      return guarded([&] { of(file).read(offset, {static_cast<char*>(out), size}); });
    };
    table.write = [](H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t offset, std::size_t size,
                     const void* bytes) {
      return guarded([&] { of(file).medium_.write(offset, {static_cast<const char*>(bytes), size}); });
    };
    return table;
  }

 private:
  explicit Driver(Medium& medium) : H5FD_t{}, medium_{medium} {}

  static const Driver& of(const H5FD_t* file) { return *static_cast<const Driver*>(file); }

  /// An exception must not unwind through C, so it joins the library's own errors.
  static herr_t guarded(const std::function<void()>& work) try {
    work();
    return 0;
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, "%s", error.what());
    return -1;
  }

  /// The library expects zeros past the end.
  void read(std::uint64_t offset, std::span<char> out) const {
    const std::size_t held =
        std::min<std::uint64_t>(out.size(), medium_.size - std::min(offset, medium_.size));
    if (held > 0) medium_.read(offset, out.first(held));
    std::ranges::fill(out.subspan(held), '\0');
  }

  Medium& medium_;
  haddr_t end_ = 0;
};

}  // namespace tenon::detail::hdf5
