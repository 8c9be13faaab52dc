#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tenon/core/context.hpp"
#include "tenon/core/dtype.hpp"
#include "tenon/data/arrays/allocate.hpp"
#include "tenon/data/arrays/array_decoder.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/arrays/fortran_order.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon::detail {

/// All that depends on the type that an array is read as.
template <Storable T>
class ReadAs {
 public:
  /// The next `out.size()` values, in file order.
  static void next(ArrayDecoder& values, std::span<T> out);

  /// The array in C order, or up to `head` leading values of it. It reads to the end either way.
  static xt::xarray<T> array(const ArrayLocation& location, std::optional<std::size_t> head);

 private:
  static std::size_t convert(DType stored, const char* bytes, void* out, std::size_t count);
  static void transpose(ArrayDecoder& values, std::span<T> out);
};

template <Storable T>
void ReadAs<T>::next(ArrayDecoder& values, std::span<T> out) {
  values.read(chars_of(out.data(), out.size()), dtype_of<T>(), convert);
}

template <Storable T>
xt::xarray<T> ReadAs<T>::array(const ArrayLocation& location, std::optional<std::size_t> head) {
  return located(location.origin, [&] {
    ArrayDecoder values = location.open();
    auto result = allocate_array<T>(head ? Dims{std::min(*head, values.size())} : values.header().shape,
                                    location.limits);
    (values.transposed() ? transpose : next)(values, {result.data(), result.size()});
    values.finish();
    return result;
  });
}

template <Storable T>
std::size_t ReadAs<T>::convert(DType stored, const char* bytes, void* out, std::size_t count) {
  visit_dtype(stored, [&]<class Stored>(Stored /*type*/) {
    count = convert_stored<Stored>(bytes, static_cast<T*>(out), count);
  });
  return count;
}

// The more columns are placed at once, the fewer passes go over `out`. Their buffer is a quarter of a large
// array, so that reading one does not double its memory.
template <Storable T>
void ReadAs<T>::transpose(ArrayDecoder& values, std::span<T> out) {
  constexpr std::size_t least_buffer_bytes = std::size_t{8} << 20;
  const std::size_t rows = values.header().shape.front(), size = values.size();
  const std::size_t room = std::min(std::max(least_buffer_bytes / sizeof(T), out.size() / 4), size);
  auto buffer = allocate_array<T>({room});
  FortranColumns<T> columns{values.header().shape};
  for (std::size_t done = 0; done < size;) {
    const std::size_t first_row = done % rows;
    const std::size_t height = std::min(rows - first_row, room);
    const std::size_t width = room < rows ? 1 : std::min(room, size - done) / rows;
    next(values, {buffer.data(), height * width});
    columns.place(buffer.data(), first_row, height, width, out);
    done += height * width;
  }
}

#if defined(TENON_PRECOMPILED)
extern template class ReadAs<float>;
extern template class ReadAs<double>;
extern template class ReadAs<std::uint8_t>;
extern template class ReadAs<std::int32_t>;
extern template class ReadAs<std::int64_t>;
#endif

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/read_as.ipp"
#endif
