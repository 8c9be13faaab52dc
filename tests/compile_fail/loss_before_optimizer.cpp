// expect: the optimizer and then the loss

#include <array>
#include <utility>
#include <vector>

#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

using namespace tenon;

int main() {
  Model model{Sequential{Input<6>{}, Dense<3>{}, Softmax{}}, Reference{}};
  Trainer trainer{model, Batch<4>{}, CrossEntropy{}, Adam{}, Accuracy{}};
  const std::vector<std::pair<std::array<float, 6>, int>> data(8);
  trainer.fit(data, {.epochs = 2});
}
