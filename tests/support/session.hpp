#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "support/tensors.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {

/// One batch, flat. Labels are floats too.
struct Examples {
  std::vector<float> inputs;
  std::vector<float> targets;
};

/// A model and its trainer behind one interface, so that the tests around them are compiled only once.
struct Session {
  virtual ~Session() = default;

  virtual Tensors weights() = 0;
  virtual void set_weights(const Tensors& tensors) = 0;
  /// The logs of this step alone.
  virtual Logs step(const Examples& batch) = 0;
  /// Empty if the trainer does not retain them.
  virtual Tensors gradients() = 0;
  virtual Logs evaluate(const Examples& batch) = 0;
  virtual Numbers predict(const std::vector<float>& inputs) = 0;

  /// Of one sample.
  Index input_size = 0;
  Extent output;
  Index tokens = 0;
};

template <class Net, class B, class Capacity, class... Arguments>
struct SessionOf final : Session {
  SessionOf(const Net& net, const B& policy, const Arguments&... arguments)
      : model{net, policy, Seed{1}}, trainer{model, Capacity{}, arguments...} {
    using M = Model<Net, B>;
    input_size = M::InputShape::size;
    output = {M::OutputShape::pixels, M::OutputShape::channels};
    tokens = detail::vocabulary_of<Net>();
    set_weights(formula_weights(weights()));
  }

  Tensors weights() override { return widened(model.weights()); }
  void set_weights(const Tensors& tensors) override { model.set_weights(tensors); }
  Logs step(const Examples& batch) override {
    trainer.reset_logs();
    trainer.train_step(batch.inputs, batch.targets);
    return trainer.logs();
  }
  Tensors gradients() override {
    if constexpr (decltype(trainer)::retains_gradients) {
      return widened(trainer.gradients());
    } else {
      return {};
    }
  }
  Logs evaluate(const Examples& batch) override { return trainer.evaluate(std::span{&batch, 1}); }
  Numbers predict(const std::vector<float>& inputs) override {
    const auto found = model.predict(inputs, Capacity{});
    return {found.begin(), found.end()};
  }

  Model<Net, B> model;
  decltype(Trainer{model, Capacity{}, std::declval<Arguments>()...}) trainer;
};

/// Starts from the formula weights. The arguments after the policy are a Trainer's.
template <class Net, class B, class Capacity, class... Arguments>
std::unique_ptr<Session> session(const Net& net, const B& policy, Capacity /*batch*/,
                                 const Arguments&... arguments) {
  return std::make_unique<SessionOf<Net, B, Capacity, Arguments...>>(net, policy, arguments...);
}

enum class Targets : std::uint8_t { labels, labels_and_one_more, one_hot, values };

/// A batch from the formulas.
Examples examples(const Session& run, std::string_view name, Index samples, Targets kind);

/// Trains on batches of 6, 6, 5, 2, 6, 6... samples. Gives each step's logs and each weight's change, and
/// then an evaluation and a prediction.
Tensors train(Session& run, Targets kind, int steps = 5);

/// Checks `train` against the Keras fixture of this name, and the first gradients too if they are retained.
void check_training(std::string_view name, const std::unique_ptr<Session>& run, Targets kind, int steps = 5,
                    double tolerance = 1e-4);

}  // namespace tenon::test
