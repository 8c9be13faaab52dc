#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/context.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/data/arrays/array_decoder.hpp"
#include "tenon/data/io/inflate.hpp"
#include "tenon/data/io/limits.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {

/// An array in a file, not yet read. It keeps the file open, and may be copied and used from any thread.
class StoredArray {
 public:
  StoredArray(std::string name, std::string origin, std::function<detail::ArrayDecoder()> open,
              ReadLimits limits)
      : name_{std::move(name)}, origin_{std::move(origin)}, open_{std::move(open)}, limits_{limits} {}

  /// Its key in an NPZ file, or else the stem of the file's name.
  [[nodiscard]] const std::string& name() const& { return name_; }
  [[nodiscard]] std::string name() const&& { return name_; }
  /// Where it is, for messages: "shard_3.npz, array 'input'".
  [[nodiscard]] const std::string& origin() const& { return origin_; }
  [[nodiscard]] std::string origin() const&& { return origin_; }
  [[nodiscard]] DType dtype() const { return decoder().header().dtype; }
  [[nodiscard]] std::vector<std::size_t> shape() const { return decoder().header().shape; }

  /// Reads it as `T`, in C order. A value that `T` cannot hold, such as 2.5 or 300 as `uint8_t`, is an error.
  template <Storable T>
  [[nodiscard]] xt::xarray<T> as() const {
    return detail::located(origin_, [&] {
      detail::ArrayDecoder values = open_();
      auto array = detail::allocate_array<T>(values.header().shape, limits_);
      values.read_leading(std::span{array.data(), array.size()});
      return array;
    });
  }

  /// Up to `count` leading values in C order. The rest are checked for damage, but take no memory.
  template <Storable T>
  [[nodiscard]] xt::xarray<T> head(std::size_t count) const {
    return detail::located(origin_, [&] {
      detail::ArrayDecoder values = open_();
      auto array = detail::allocate_array<T>({std::min(count, values.size())}, limits_);
      values.read_leading(std::span{array.data(), array.size()});
      return array;
    });
  }

  /// For readers that stream it.
  [[nodiscard]] detail::ArrayDecoder decoder() const { return detail::located(origin_, open_); }

 private:
  template <Storable>
  friend class ArrayRows;

  std::string name_;
  std::string origin_;
  std::function<detail::ArrayDecoder()> open_;
  ReadLimits limits_;
};

namespace detail {

/// The array of a file that holds just one, gzipped or not.
inline StoredArray open_array(const std::filesystem::path& path, ArrayDecoder::ReadHeader read_header,
                              const ReadLimits& limits) {
  const auto open = [file = open_file(path), read_header] {
    return ArrayDecoder{open_stream(file), read_header};
  };
  return {path.stem().string(), path.string(), open, limits};
}

}  // namespace detail
}  // namespace tenon
