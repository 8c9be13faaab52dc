#pragma once

#include <zip.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/data/arrays/npy_header.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/io/zip_writer.hpp"
#include "tenon/store/array_file.hpp"

namespace tenon::detail {

/// A member of the archive, which is fetched only while libzip is writing it.
class PendingMember {
 public:
  PendingMember(const SavedArray& array, std::exception_ptr& failure) : array_{array}, failure_{failure} {}

  TENON_COLD static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& member = *static_cast<PendingMember*>(self);
    try {
      switch (command) {
        case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
        case ZIP_SOURCE_STAT:
          return describe_source(data, member.header().size() + member.array_.size_bytes());
        case ZIP_SOURCE_OPEN:
          return member.transfer_ = {member.array_.open(), member.header(), member.array_.size_bytes()}, 0;
        case ZIP_SOURCE_READ: return member.read(static_cast<char*>(data), size);
        case ZIP_SOURCE_CLOSE: return std::exchange(member.transfer_, {}), 0;
        case ZIP_SOURCE_FREE: return 0;
        default: return -1;
      }
    } catch (...) {
      member.failure_ = std::current_exception();  // It must not unwind through C.
      return -1;
    }
  }

 private:
  struct Transfer {
    SavedArray::Reader reader{};
    std::string chunk{};
    std::size_t unfetched = 0;
    std::size_t offset = 0;
  };

  [[nodiscard]] std::string header() const { return npy_header(array_.dtype, array_.shape); }

  // libzip asks for a few kilobytes at a time, which would be too little to wait for a GPU for.
  zip_int64_t read(char* out, std::size_t most) {
    if (transfer_.offset == transfer_.chunk.size() && transfer_.unfetched > 0) {
      transfer_.chunk.resize(std::min(transfer_.unfetched, SavedArray::chunk_bytes));
      transfer_.reader(transfer_.chunk);
      transfer_.unfetched -= transfer_.chunk.size();
      transfer_.offset = 0;
    }
    const std::size_t count = transfer_.chunk.copy(out, most, transfer_.offset);
    transfer_.offset += count;
    return static_cast<zip_int64_t>(count);
  }

  const SavedArray& array_;
  std::exception_ptr& failure_;
  Transfer transfer_;
};

TENON_COLD TENON_COMPILED void write_saved_arrays(const std::filesystem::path& path,
                                                  const SavedArrays& arrays) {
  AtomicFile file{path};
  std::exception_ptr failure;
  std::list<PendingMember> members;
  NpzArchive archive{file};
  for (const auto& [name, array] : arrays) {
    PendingMember& member = members.emplace_back(array, failure);
    archive.add(name, zip_source_function(archive.get(), PendingMember::serve, &member), false);
  }
  try {
    archive.close();
  } catch (const Error&) {
    std::rethrow_exception(failure ? failure : std::current_exception());
  }
  file.commit();
}

template <std::floating_point T>
TENON_COLD SavedArray saved_as(const StoredArray& stored) {
  SavedArray array{dtype_of<T>(), stored.shape(), {}};
  array.open = [stored, dtype = array.dtype, shape = array.shape]() -> SavedArray::Reader {
    const auto decoder = std::make_shared<ArrayDecoder>(stored.decoder());
    if (decoder->header().fortran_order) {
      const auto whole = std::make_shared<const xt::xarray<T>>(stored.as<T>());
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
