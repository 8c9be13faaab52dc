// expect: `T operator()(row, y, target, gradient) const`

#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

using namespace tenon;

struct Nothing {
  using Target = Values;

  template <class T>
  T operator()(auto /*row*/, View<const T> /*y*/, View<const T> /*target*/, auto /*gradient*/) {
    return 0;
  }
};

int main() {
  Model model{Sequential{Input<6>{}, Dense<3>{}}, Reference{}};
  Trainer trainer{model, Batch<4>{}, Adam{}, Nothing{}};
}
