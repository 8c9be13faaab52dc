// Trains a small convolutional network on MNIST or Fashion-MNIST, saves its weights and predicts the test
// set.

#include "networks/mnist_cnn.hpp"

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <iostream>

#include "support/device.hpp"
#include "support/run.hpp"
#include "tenon/data/arrays/mnist.hpp"  // tenon/data.hpp has all the readers, and takes longer to compile.
#include "tenon/data/pipeline/adaptors/shuffle.hpp"
#include "tenon/store/pictures.hpp"
#include "tenon/store/weights.hpp"
#include "tenon/tenon.hpp"

using namespace tenon;

int main(int argc, char** argv) try {
  std::filesystem::path data = "/usr/share/datasets/fashion-mnist";
  Run run{.name = "mnist_cnn", .epochs = 10};
  run.parse(argc, argv, "Trains a small convolutional network on MNIST or Fashion-MNIST.",
            {{"data", data, "A folder of IDX files, or Keras's mnist.npz"}});
  run.make_folder();

  // 1. The data: xtensor arrays, with the pixels scaled to [0, 1].
  const Mnist mnist = load_mnist(data);
  const xt::xarray<float> train_images = mnist.train_images / 255.0F;
  const xt::xarray<float> test_images = mnist.test_images / 255.0F;
  auto train = dataset(train_images, mnist.train_labels, "the training set") | shuffle(run.seed);
  auto test = dataset(test_images, mnist.test_labels, "the test set");

  // 2. A model is a network with weights on a device: Cpu{}, or Cuda{} if nvcc compiles this file.
  Model model{mnist_cnn_net, Device{}, run.seed};
  static_assert(decltype(model)::parameter_count == 530'472);

  // 3. The trainer takes all the memory that it will ever need, and the compiler knows how much that is.
  // Processes is OneProcess, which may be left out, or in mnist_cnn_mpi DataParallel.
  Trainer trainer{model, Batch<32>{}, Adam{}, CrossEntropy{}, Accuracy{}, Processes{}};
  static_assert(decltype(trainer)::memory_bytes(/*threads=*/8) < 32_MiB);
  if (is_first_rank()) std::cout << trainer.summary() << '\n';

  // 4. With its checkpoints, a run that is killed at any moment and resumed ends with the same weights.
  const History history =
      trainer.fit(train, {.epochs = run.epochs}, Validation{test}, run.checkpoints(), run.profile());
  if (!is_first_rank()) return 0;

  // 5. NumPy opens the weights with np.load.
  save_weights(model, run.out / "weights.npz");
  save_diagram(model, run.out / "model.svg");
  save_curves(history, run.out / "history.svg");

  // 6. Each prediction is ten probabilities.
  const auto predictions = model.predict(test_images);
  double correct = 0;
  for (std::size_t i = 0; i < predictions.samples(); ++i) {
    const auto probabilities = predictions[i];
    if (std::ranges::max_element(probabilities) - probabilities.begin() == mnist.test_labels(i)) ++correct;
  }
  std::cout << "test accuracy: " << std::fixed << std::setprecision(4)
            << correct / static_cast<double>(predictions.samples()) << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
