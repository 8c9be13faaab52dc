// Losses with their gradients, metrics and optimizers, called as a Trainer calls them.

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "layer.hpp"

namespace {

using namespace tenon;
using namespace tenon::detail;
using namespace bench;

/// Times `score(machine, y, target, dy)`. Outputs and targets that are not labels lie in (0, 1).
template <class Target, class Out>
Operation scoring(std::string name, Out /*output*/, auto score) {
  return {std::move(name), [=](Stopwatch watch) {
            constexpr bool labels = std::is_same_v<Target, Labels>;
            constexpr Index size = batch_sizes.back() * Out::size;
            Machine machine;
            const float* const y = machine.values(size, 0, 1);
            float* const dy = machine.zeros<float>(size);
            const typename Target::template Element<float>* target = nullptr;
            if constexpr (labels) {
              target = machine.numbers<std::int32_t>(size, Out::channels);
            } else {
              target = machine.values(size, 0, 1);
            }

            watch.shape.assign(Out::extents.begin(), Out::extents.end());
            for (const int samples : batch_sizes) {
              const Index rows = machine.batch.targets = samples * Out::pixels;
              watch.time(text("batch ", samples), [&] {
                score(machine, View{y, rows, Out::channels}, View{target, rows, labels ? 1 : Out::channels},
                      View{dy, rows, Out::channels});
                return samples * Out::size;
              });
            }
          }};
}

template <class Out, class Element, class L, class Metrics>
void score(Machine& machine, const L& loss, const Metrics& metrics, View<const float> y,
           View<const Element> target, View<float> dy) {
  const ScoreRow<float, Element, L, Metrics, NoClassWeights> rows{loss, metrics, {},     &machine.batch,
                                                                  y,    y,       target, dy};
  score_batch<Out, false>(machine.engine, &machine.state, rows, [] {});
}

template <class L, class Out>
Operation loss(std::string name, L loss, Out output) {
  return scoring<typename L::Target>(std::move(name), output,
                                     [=](Machine& machine, auto y, auto target, auto dy) {
                                       score<Out>(machine, loss, MetricList<>{}, y, target, dy);
                                     });
}

template <class Target = Labels, class M, class Out>
Operation metric(std::string name, M metric, Out output) {
  return scoring<Target>(std::move(name), output, [=](Machine& machine, auto y, auto target, auto /*dy*/) {
    if constexpr (ConfusionMetric<M>) {
      std::vector<std::uint64_t> counts(y.cols * y.cols);
      machine.engine.tally(y.extent(),
                           with_width<Out::channels>(ConfusionBin<float, std::int32_t>{y, target, y.cols}),
                           counts);
    } else {
      score<Out>(machine, NoLoss{}, metrics_among(metric), y, target, {});
    }
  });
}

/// One step over one tensor of weights.
template <class O, class Clip = NoClip>
Operation optimizer(std::string name, O optimizer, Clip clip = {}) {
  return {std::move(name), [=](Stopwatch watch) {
            for (const auto& [variant, size] :
                 {std::pair{"small", 1001}, {"medium", 100'001}, {"large", 4'000'001}}) {
              Machine machine;
              machine.state.rate = machine.state.scheduled_rate = optimizer.learning_rate;
              watch.shape = {static_cast<std::size_t>(size)};
              const WeightEntry entry{"", Parameter{"", {size}, init::zeros}, 0};
              const Index stride = aligned(size);
              const Updater<float, O> updater{
                  optimizer, machine.values(stride), machine.zeros<float>(stride * O::slots),
                  stride,    &machine.state,         nullptr};
              float* const gradients = machine.values(stride);
              Norm norm{};
              watch.time(variant, [&] {
                apply_gradients(machine.engine, {&entry, 1}, gradients, updater, clip, &norm);
                return entry.declared.size();
              });
            }
          }};
}

using Classes = Shape<24, 24, 13>;
using Foreground = Shape<64, 64, 1>;

const Family losses{
    "loss",
    loss("CrossEntropy", CrossEntropy{}, Features{}),
    loss("CrossEntropy by pixel", CrossEntropy{}, Classes{}),
    loss("CrossEntropy by pixel, 3 classes", CrossEntropy{}, Photo{}),
    loss("CrossEntropy one-hot", CrossEntropy<OneHot>{}, Features{}),
    loss("BinaryCrossEntropy", BinaryCrossEntropy{}, Features{}),
    loss("BinaryCrossEntropy by pixel", BinaryCrossEntropy{}, Foreground{}),
    loss("MeanSquaredError", MeanSquaredError{}, Features{}),
    loss("MeanSquaredError by pixel", MeanSquaredError{}, Photo{}),
    loss("MeanAbsoluteError", MeanAbsoluteError{}, Features{}),
    loss("Huber", Huber{}, Features{}),
    loss("Dice", Dice{}, Foreground{}),
};

const Family metrics{
    "metric",
    metric("Accuracy", Accuracy{}, Features{}),
    metric("Accuracy by pixel", Accuracy{}, Classes{}),
    metric<Values>("BinaryAccuracy", BinaryAccuracy{}, Features{}),
    metric<Values>("BinaryAccuracy by pixel", BinaryAccuracy{}, Foreground{}),
    metric("TopKAccuracy", TopKAccuracy{}, Features{}),
    metric("MeanIoU", MeanIoU{}, Classes{}),
};

const Family optimizers{
    "optimizer",
    optimizer("SGD", SGD{}),
    optimizer("MomentumSGD", MomentumSGD{}),
    optimizer("Adam", Adam{}),
    optimizer("AdamW", AdamW{}),
    optimizer("RMSprop", RMSprop{}),
    optimizer("Adadelta", Adadelta{}),
    optimizer("SGD with ClipValue", SGD{}, ClipValue{1}),
    optimizer("SGD with ClipNorm", SGD{}, ClipNorm{1}),
    optimizer("SGD with GlobalClipNorm", SGD{}, GlobalClipNorm{1}),
};

}  // namespace
