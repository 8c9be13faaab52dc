// Prints the milliseconds that a step takes with one thread a rank, and the bytes of its gradient.
// bench/peers/scaling.py runs it.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string_view>
#include <vector>

#include "../steps.hpp"
#include "networks/cnn_lstm.hpp"
#include "networks/segnet.hpp"
#include "tenon/cpu.hpp"
#include "tenon/mpi.hpp"

using namespace tenon;

namespace {

/// The median of the rounds after the first.
template <class Target, class Model>
void time_rounds(const Model& /*model*/, auto trainer, Index batch, int steps, int rounds) {
  using Out = typename Model::OutputShape;
  constexpr bool labels = std::is_integral_v<Target>;
  const auto batches = static_cast<std::size_t>(steps);
  bench::Batches<float> inputs{batch * Model::InputShape::size, batches};
  bench::Batches<Target> targets{batch * (labels ? Out::pixels : Out::size), batches,
                                 labels ? Out::channels : 0U};
  std::vector<double> times;
  for (int round = 0; round <= rounds; ++round) {
    mpi::broadcast({});
    const auto started = std::chrono::steady_clock::now();
    for (int step = 0; step < steps; ++step) trainer.train_step(inputs.next(), targets.next());
    mpi::broadcast({});
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - started;
    if (round > 0) times.push_back(taken.count() / steps);
  }
  std::ranges::sort(times);
  if (mpi::rank() == 0)
    std::cout << times[times.size() / 2] << ' ' << Model::counts.trainable * sizeof(float) << '\n';
}

void time_workload(std::string_view name, auto processes) {
  if (name == "segnet") {
    Model model{segnet_net<360, 480>, Cpu{.threads = 1}, Seed{1}};
    time_rounds<std::int32_t>(
        model, Trainer{model, Batch<1>{}, Adadelta{}, CrossEntropy{}, Accuracy{}, processes}, 1, 1, 5);
  } else if (name == "cnn_lstm") {
    Model model{cnn_lstm_net, Cpu{.threads = 1}, Seed{1}};
    time_rounds<float>(
        model,
        Trainer{model, Batch<256>{}, Adam{.learning_rate = 1e-5}, MeanSquaredError{}, ClipNorm{1}, processes},
        256, 16, 5);
  } else {
    throw Error{"the workload must be segnet or cnn_lstm"};
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 3 ? argv[2] : "";
  if (mode != "together" && mode != "apart") throw Error{"usage: scaling segnet|cnn_lstm together|apart"};
  mode == "together" ? time_workload(argv[1], DataParallel{}) : time_workload(argv[1], OneProcess{});
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
