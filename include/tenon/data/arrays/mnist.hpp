#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "tenon/core/error.hpp"
#include "tenon/data/arrays/idx.hpp"
#include "tenon/data/arrays/npz.hpp"
#include "tenon/data/arrays/stored_array.hpp"
#include "tenon/data/xtensor.hpp"

namespace tenon {

/// MNIST, or a data set in its image, such as Fashion-MNIST. Images are (N, height, width), labels (N,).
struct Mnist {
  xt::xarray<std::uint8_t> train_images;
  xt::xarray<std::uint8_t> train_labels;
  xt::xarray<std::uint8_t> test_images;
  xt::xarray<std::uint8_t> test_labels;
};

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

TENON_COLD inline Mnist read_mnist(const StoredArray& train_images, const StoredArray& train_labels,
                                   const StoredArray& test_images, const StoredArray& test_labels) {
  check_mnist_shapes(train_images, train_labels);
  check_mnist_shapes(test_images, test_labels);
  return {.train_images = train_images.as<std::uint8_t>(),
          .train_labels = train_labels.as<std::uint8_t>(),
          .test_images = test_images.as<std::uint8_t>(),
          .test_labels = test_labels.as<std::uint8_t>()};
}

}  // namespace detail

/// Loads a folder of the four IDX files, gzipped or not, or Keras's `mnist.npz`.
TENON_COLD inline Mnist load_mnist(const std::filesystem::path& path) {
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
