#pragma once

#include <cstdint>
#include <filesystem>

#include "tenon/data/xtensor.hpp"

namespace tenon {

/// MNIST, or a data set in its image, such as Fashion-MNIST. Images are (N, height, width), labels (N,).
struct Mnist {
  xt::xarray<std::uint8_t> train_images;
  xt::xarray<std::uint8_t> train_labels;
  xt::xarray<std::uint8_t> test_images;
  xt::xarray<std::uint8_t> test_labels;
};

/// Loads a folder of the four IDX files, gzipped or not, or Keras's `mnist.npz`.
Mnist load_mnist(const std::filesystem::path& path);

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/arrays/mnist.ipp"
#endif
