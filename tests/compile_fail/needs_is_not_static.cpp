// expect: Write `static constexpr Needs needs(Mode, In)`

#include "tenon/reference.hpp"
#include "tenon/tenon.hpp"

using namespace tenon;

struct Copy {
  static constexpr std::string_view name = "copy";
  static constexpr auto output(auto input) { return input; }
  constexpr Needs needs(auto /*mode*/, auto /*input*/) const { return {.input = false}; }
  void forward(auto pass, auto x, auto y) const { assign(pass.engine, y.view(), x.view()); }
};

int main() {
  Model model{Sequential{Input<6>{}, Copy{}}, Reference{}};
  Predictor predictor{model, Batch<1>{}};
}
