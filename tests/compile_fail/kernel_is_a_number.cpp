// expect shown: Conv2D<8, Kernel<3>>

#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

using namespace tenon;

int main() {
  Model model{Sequential{Input<8, 8, 1>{}, Conv2D<8, 3>{}, Flatten{}, Dense<3>{}}, Reference{}};
  Trainer trainer{model, Batch<4>{}, Adam{}, MeanSquaredError{}};
}
