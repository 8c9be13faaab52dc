#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/dtype.hpp"
#include "tenon/data/arrays/array_decoder.hpp"
#include "tenon/data/arrays/read_as.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {

/// An array in a file, not yet read. It keeps the file open, and may be copied and used from any thread.
class StoredArray {
 public:
  explicit StoredArray(std::shared_ptr<const detail::ArrayLocation> location)
      : location_{std::move(location)} {}

  /// Its key in an NPZ file, or else the stem of the file's name.
  [[nodiscard]] const std::string& name() const& { return location_->name; }
  [[nodiscard]] std::string name() const&& { return location_->name; }
  /// Where it is, for messages: "shard_3.npz, array 'input'".
  [[nodiscard]] const std::string& origin() const& { return location_->origin; }
  [[nodiscard]] std::string origin() const&& { return location_->origin; }
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] std::vector<std::size_t> shape() const;

  /// Reads it as `T`, in C order. A value that `T` cannot hold, such as 2.5 or 300 as `uint8_t`, is an error.
  template <Storable T>
  [[nodiscard]] xt::xarray<T> as() const {
    return detail::ReadAs<T>::array(*location_, std::nullopt);
  }

  /// Up to `count` leading values in C order. The rest are checked for damage, but take no memory.
  template <Storable T>
  [[nodiscard]] xt::xarray<T> head(std::size_t count) const {
    return detail::ReadAs<T>::array(*location_, count);
  }

  /// For readers that stream it.
  [[nodiscard]] detail::ArrayDecoder decoder() const;
  [[nodiscard]] const ReadLimits& limits() const { return location_->limits; }

 private:
  std::shared_ptr<const detail::ArrayLocation> location_;
};

namespace detail {

/// The array of a file that holds just one, gzipped or not.
StoredArray open_array(const std::filesystem::path& path, ArrayDecoder::ReadHeader read_header,
                       const ReadLimits& limits);

}  // namespace detail
}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/stored_array.ipp"
#endif
