#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <utility>

#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/array_decoder.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/io/pull_iterator.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {

/// The slices of a stored array along its first axis, read one at a time, so the array may be larger than
/// memory. One in Fortran order, whose rows are spread over the whole file, is loaded at `begin()`.
template <Storable T>
class ArrayRows {
 public:
  explicit ArrayRows(StoredArray array) : array_{std::move(array)} {
    const auto shape = array_.shape();
    if (shape.empty()) detail::fail(array_.origin(), ": expected an array with rows, found a single number");
    size_ = shape.front();
  }

  [[nodiscard]] auto begin() const { return detail::PullIterator<Reader>{Reader{array_}}; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  class Reader {
   public:
    explicit Reader(const StoredArray& array) : array_{array}, decoder_{array.decoder()} {
      if (decoder_.header().fortran_order) whole_ = array.as<T>();
    }

    xt::xarray<T>* next() {
      const std::span shape{decoder_.header().shape};
      if (index_ == shape.front()) return nullptr;
      detail::located(array_.origin(), [&] {
        const std::span<T> row = detail::reuse_row(row_, shape.subspan(1), array_.limits());
        if (whole_) {
          std::copy_n(whole_->data() + (index_++ * row.size()), row.size(), row.data());
        } else {
          detail::ReadAs<T>::next(decoder_, row);
          if (++index_ == shape.front()) decoder_.finish();
        }
      });
      return &row_;
    }

   private:
    StoredArray array_;
    detail::ArrayDecoder decoder_;
    std::optional<xt::xarray<T>> whole_;
    xt::xarray<T> row_;
    std::size_t index_ = 0;
  };

  StoredArray array_;
  std::size_t size_ = 0;
};

}  // namespace tenon
