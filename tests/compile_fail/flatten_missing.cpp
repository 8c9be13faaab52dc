// expect: Add Flatten{}
// expect: NetworkGives<tenon::Shape<2, 3>>

#include <array>
#include <utility>
#include <vector>

#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

using namespace tenon;

int main() {
  Model model{Sequential{Input<2, 3>{}, Dense<3>{}, Softmax{}}, Reference{}};
  Trainer trainer{model, Batch<4>{}, Adam{}, CrossEntropy{}};
  const std::vector<std::pair<std::array<float, 6>, int>> data(8);
  trainer.fit(data, {.epochs = 2});
}
