#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>

#include "tenon/core/config.hpp"
#include "tenon/core/context.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/arrays/idx.hpp"
#include "tenon/data/arrays/mnist.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/arrays/stored_array.hpp"

namespace tenon {
namespace detail {

TENON_COLD inline StoredArray open_mnist_idx(const std::filesystem::path& folder, std::string_view part,
                                             int rank) {
  for (const char joint : {'-', '.'}) {
    for (const std::string_view extension : {"", ".gz"}) {
      const auto path = folder / text(part, joint, "idx", rank, "-ubyte", extension);
      if (std::error_code ignored; is_regular_file(path, ignored)) return open_idx(path);
    }
  }
  fail(folder.string(), ": expected a file named ", part, "-idx", rank, "-ubyte or ", part, ".idx", rank,
       "-ubyte, with or without .gz");
}

TENON_COLD inline void check_mnist_shapes(const StoredArray& images, const StoredArray& labels) {
  const Dims shape = images.shape();
  if (shape.size() != 3 || shape[0] == 0) {
    fail(images.origin(), ": expected images of shape (N, height, width), found ", shape_text(shape));
  }
  if (labels.shape() != Dims{shape[0]}) {
    fail(labels.origin(), ": expected labels for ", shape[0], " images, found shape ",
         shape_text(labels.shape()));
  }
}

TENON_COLD inline std::size_t narrow_to_bytes(DType stored, const char* bytes, void* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    double value = 0;
    visit_dtype(stored, [&]<class Stored>(Stored /*type*/) {
      value = static_cast<double>(load_stored<Stored>(bytes, i));
    });
    if (!fits<std::uint8_t>(value)) return i;
    static_cast<std::uint8_t*>(out)[i] = static_cast<std::uint8_t>(value);
  }
  return count;
}

/// As `as<std::uint8_t>()`. These files all but always hold bytes in C order, so the others take plain loops,
/// which spares a first program a second of compiling.
TENON_COLD inline xt::xarray<std::uint8_t> read_mnist_array(const StoredArray& stored) {
  ArrayDecoder values = stored.decoder();
  return located(stored.origin(), [&] {
    const Dims& shape = values.header().shape;
    auto array = allocate_array<std::uint8_t>(shape);
    const std::span<char> out = chars_of(array.data(), array.size());
    const Scratch columns{values.transposed() ? out.size() : 0};
    values.read(values.transposed() ? columns.span() : out, dtype_of<std::uint8_t>(), narrow_to_bytes);
    values.finish();
    for (std::size_t i = 0; i < columns.span().size(); ++i) {
      const std::size_t image = i % shape[0], pixel = i / shape[0];
      out[(((image * shape[1]) + (pixel % shape[1])) * shape[2]) + (pixel / shape[1])] = columns.span()[i];
    }
    return array;
  });
}

TENON_COLD inline Mnist read_mnist(const StoredArray& train_images, const StoredArray& train_labels,
                                   const StoredArray& test_images, const StoredArray& test_labels) {
  check_mnist_shapes(train_images, train_labels);
  check_mnist_shapes(test_images, test_labels);
  return {.train_images = read_mnist_array(train_images),
          .train_labels = read_mnist_array(train_labels),
          .test_images = read_mnist_array(test_images),
          .test_labels = read_mnist_array(test_labels)};
}

}  // namespace detail

TENON_COLD TENON_COMPILED Mnist load_mnist(const std::filesystem::path& path) {
  if (std::error_code ignored; is_directory(path, ignored)) {
    const auto train_images = detail::open_mnist_idx(path, "train-images", 3);
    const auto train_labels = detail::open_mnist_idx(path, "train-labels", 1);
    const auto test_images = detail::open_mnist_idx(path, "t10k-images", 3);
    return detail::read_mnist(train_images, train_labels, test_images,
                              detail::open_mnist_idx(path, "t10k-labels", 1));
  }
  const NpzReader npz{path};
  const auto train_images = npz["x_train"];
  return detail::read_mnist(train_images, npz["y_train"], npz["x_test"], npz["y_test"]);
}

}  // namespace tenon
