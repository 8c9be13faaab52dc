// expect: A Trainer needs the size of its batches

#include <array>
#include <utility>
#include <vector>

#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

using namespace tenon;

int main() {
  Model model{Sequential{Input<6>{}, Dense<3>{}, Softmax{}}, Reference{}};
  Trainer trainer{model, Adam{}, CrossEntropy{}, Accuracy{}};
  const std::vector<std::pair<std::array<float, 6>, int>> data(8);
  trainer.fit(data, {.epochs = 2});
}
