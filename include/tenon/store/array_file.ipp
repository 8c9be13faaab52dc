#pragma once

#include <algorithm>
#include <concepts>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/boxed.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/zip_writer.hpp"
#include "tenon/store/array_file.hpp"

namespace tenon::detail {

/// An NPY file: `header`, and then the array's values.
TENON_COLD inline PendingMember::Chunks npy_chunks(std::string header, const SavedArray& array) {
  return [header = std::move(header), reader = array.open(),
          left = array.size_bytes()](std::string& chunk) mutable {
    if (!header.empty()) {
      chunk = std::exchange(header, {});
      return;
    }
    chunk.resize(std::min(left, SavedArray::chunk_bytes));
    if (left > 0) reader(chunk);
    left -= chunk.size();
  };
}

TENON_COLD TENON_COMPILED void write_saved_arrays(const std::filesystem::path& path,
                                                  const SavedArrays& arrays) {
  AtomicFile file{path};
  NpzArchive archive{file};
  for (const auto& [name, array] : arrays) {
    const std::string header = npy_header(array.dtype, array.shape);
    archive.add(name, header.size() + array.size_bytes(),
                [header, &values = array] { return npy_chunks(header, values); });
  }
  archive.close();
  file.commit();
}

template <std::floating_point T>
SavedArray saved_as(const StoredArray& stored) {
  SavedArray array{dtype_of<T>(), stored.shape(), {}};
  array.open = [stored, dtype = array.dtype, shape = array.shape]() -> SavedArray::Reader {
    const auto decoder = boxed<ArrayDecoder>(stored.decoder());
    if (decoder->header().fortran_order) {
      const auto whole = boxed<const xt::xarray<T>>(stored.as<T>());
      return SavedArray::at(dtype, shape, {whole, reinterpret_cast<const char*>(whole->data())}).open();
    }
    return [decoder, place = "array '" + stored.name() + '\'',
            left = decoder->size()](std::span<char> next) mutable {
      located(place, [&] {
        const std::span values{reinterpret_cast<T*>(next.data()), next.size() / sizeof(T)};
        ReadAs<T>::next(*decoder, values);
        left -= values.size();
        if (left == 0) decoder->finish();
      });
    };
  };
  return array;
}

#if defined(TENON_PRECOMPILED)
template SavedArray saved_as<float>(const StoredArray&);
template SavedArray saved_as<double>(const StoredArray&);
#endif

}  // namespace tenon::detail
