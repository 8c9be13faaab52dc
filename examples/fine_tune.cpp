// Takes the base of a model that Keras trained, freezes it, trains a new head, and sends the result back.

#include <filesystem>
#include <iostream>
#include <string>

#include "support/flags.hpp"
#include "tenon/cpu.hpp"
#include "tenon/data/arrays/mnist.hpp"
#include "tenon/data/pipeline.hpp"
#include "tenon/keras.hpp"

using namespace tenon;

// The `layers` that `keras_to_cpp MODEL --up-to re_lu_1` prints for mnist_cnn in bench/peers/keras_models.py.
constexpr Sequential base{Conv2D<3, Kernel<3>>{}, MaxPool2D<2>{}, ReLU{}, Dropout{.rate = 0.2F}, Flatten{},
                          Dense<1024>{},          ReLU{}};

constexpr Sequential net{Input<28, 28, 1>{}, Frozen{base}, Dense<10>{}, Softmax{}};

int main(int argc, char** argv) try {
  std::filesystem::path pretrained = "mnist_cnn.keras";
  std::string up_to = "re_lu_1";
  std::filesystem::path data = "/usr/share/datasets/fashion-mnist";
  std::filesystem::path out = "fine_tuned.keras";
  int epochs = 2;
  parse_flags(argc, argv, "Trains a new head on the frozen base of a Keras model.",
              {{"model", pretrained, "The Keras model"},
               {"up-to", up_to, "The name of its base's last layer"},
               {"data", data, "A folder of IDX files, or Keras's mnist.npz"},
               {"out", out, "The Keras model to write"},
               {"epochs", epochs, "Epochs to train for"}});

  // The base must match the file exactly. The head keeps its initial weights.
  Model model{net, Cpu{}, Seed{1}};
  load_keras(model, pretrained, {.new_head = true, .up_to = up_to});

  const Mnist mnist = load_mnist(data);
  const xt::xarray<float> train_images = mnist.train_images / 255.0F;
  const xt::xarray<float> test_images = mnist.test_images / 255.0F;
  auto test = dataset(test_images, mnist.test_labels);

  // The frozen base takes no gradients and no optimizer state.
  Trainer trainer{model, Batch<32>{}, AdamW{}, CrossEntropy{}, Accuracy{}};
  trainer.fit(dataset(train_images, mnist.train_labels) | shuffle(Seed{1}), {.epochs = epochs},
              Validation{test});

  save_keras(model, out, AdamW{}, CrossEntropy{});
  std::cout << "keras.models.load_model(" << out << ") goes on from here\n";
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
