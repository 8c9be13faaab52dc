// Trains on a GPU and predicts on the CPU. nvcc cannot compile the CPU's SIMD code, so each backend has a
// source file of its own, and both include the same network.

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <string>

#include "networks/mnist_cnn.hpp"
#include "support/flags.hpp"
#include "tenon/cpu.hpp"
#include "train.hpp"

using namespace tenon;

int main(int argc, char** argv) try {
  std::string data = "/usr/share/datasets/fashion-mnist";
  int epochs = 10;
  Seed seed{1};

  parse_flags(argc, argv, "Trains a small convolutional network on a GPU, and tests it on the CPU.",
              {{"data", data, "A folder of IDX files, or Keras's mnist.npz"},
               {"epochs", epochs, "Passes over the training set"},
               {"seed", seed.value, "Fixes the initial weights, the shuffling and the dropout"}});

  const Mnist mnist = load_mnist(data);
  Model model{mnist_cnn_net, Cpu{}};
  model.set_weights(train_on_gpu(mnist, epochs, seed));

  const xt::xarray<float> images = mnist.test_images / 255.0F;
  const auto predictions = model.predict(images);
  double correct = 0;
  for (std::size_t i = 0; i < predictions.samples(); ++i) {
    correct +=
        std::ranges::max_element(predictions[i]) - predictions[i].begin() == mnist.test_labels(i) ? 1 : 0;
  }
  std::cout << "test accuracy on the CPU: " << std::fixed << std::setprecision(4)
            << correct / static_cast<double>(predictions.samples()) << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
