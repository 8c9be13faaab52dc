#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "tenon/core/weights.hpp"
#include "tenon/graph/gradient_sinks.hpp"
#include "tenon/graph/pass.hpp"
#include "tenon/model/batch.hpp"
#include "tenon/model/weight_store.hpp"

// One layer on its own, with no trainer around it: for checking it.

namespace tenon::detail {

/// A layer bound to an input shape, with its type erased so that what checks it is compiled only once.
template <Backend B>
struct BoundLayer {
  using T = typename B::Scalar;

  struct Call {
    typename B::Engine& engine;
    Bindings<T> bindings;
    Retainer<T> sink;
    Memory<T> saved, scratch;
    Index count, output_stride;
    T *x, *y, *dy, *dx;

    template <class M>
    [[nodiscard]] Pass<M, Retainer<T>> pass() const {
      return {{}, engine, bindings, sink, saved, scratch};
    }
  };

  template <class L, class In, int Capacity>
  BoundLayer(const L& layer, In input, Batch<Capacity> /*batch*/)
      : inventory{layer, input}, counted{counts_of<L, In>}, capacity{Capacity} {
    using Out = OutputOf<L, In>;
    using Predicting = typename Mode<B, Capacity, false>::IntoSlice;
    constexpr bool differentiable = counts_of<L, In>.vocabulary == 0;
    using Training = typename Mode<B, Capacity, true, differentiable>::IntoSlice;
    input_shape.assign(In::extents.begin(), In::extents.end());
    output_shape.assign(Out::extents.begin(), Out::extents.end());
    input_size = In::size;
    output = {Out::pixels, Out::channels};
    predicting = needs_of<L, Predicting, In>;
    training = needs_of<L, Training, In>;

    using X = Tensor<const T, In>;
    using Y = Tensor<T, Out>;
    predict = [layer](const Call& c) {
      layer.forward(c.template pass<Predicting>(), X{c.x, c.count}, Y{c.y, c.count, c.output_stride});
    };
    forward = [layer](const Call& c) {
      layer.forward(c.template pass<Training>(), X{c.x, c.count}, Y{c.y, c.count, c.output_stride});
    };
    backward = [layer](const Call& c) {
      layer.backward(c.template pass<Training>(), X{c.x, c.count},
                     Y{c.y, c.count, c.output_stride}.as_const(), Y{c.dy, c.count, c.output_stride},
                     Tensor<T, In>{c.dx, c.count});
    };
  }

  Inventory inventory;
  LayerCounts counted;
  Index capacity;
  std::vector<std::size_t> input_shape, output_shape;
  /// Of one sample.
  Index input_size = 0;
  Extent output;
  Needs predicting, training;
  std::function<void(const Call&)> predict, forward, backward;
};

/// Runs a layer as strictly as its `Needs` allow. Whatever it has no right to read is NaN, and the rows of
/// its output lie `gap` apart, as they do in a concatenation.
template <Backend B>
class LayerProbe {
  using T = typename B::Scalar;
  using Values = std::vector<double>;

 public:
  LayerProbe(const BoundLayer<B>& layer, const B& policy, Index gap, Seed seed = {})
      : store{WeightStore::make(policy, layer.inventory, seed)},
        layer_{layer},
        stride_{layer.output.cols + gap} {
    state.random = Random{seed};
  }

  Values predict(const Values& input) { return run(input, layer_.predict, layer_.predicting); }
  Values forward(const Values& input) { return run(input, layer_.forward, layer_.training); }

  /// What the latest forward pass added to the loss.
  [[nodiscard]] double penalty() {
    StepState after;
    store->device->copy(&after, state_.data(), sizeof after);
    return after.scores[0];
  }

  /// After `forward`: the gradients of the trainable weights, and then of the "input".
  Weights<double> backward(const Values& output_gradient) {
    if (!layer_.training.input) spoil(x_);
    if (!layer_.training.output) spoil(y_);
    for (const Area* area : {&scratch_, &gradients_, &dx_}) spoil(*area);
    write(dy_, output_gradient, layer_.output.cols, stride_);
    layer_.backward(call(layer_.training));

    Weights<double> gradients;
    for (const auto& [name, shape, values] : store->read(gradients_.data(), true)) {
      gradients.push_back({name, shape, {values.begin(), values.end()}});
    }
    // Token numbers have no gradient.
    if (layer_.counted.vocabulary > 0) return gradients;
    gradients.push_back(
        {"input", layer_.input_shape, read(dx_, count_, layer_.input_size, layer_.input_size)});
    gradients.back().shape.insert(gradients.back().shape.begin(), static_cast<std::size_t>(count_));
    return gradients;
  }

  std::shared_ptr<WeightStore> store;
  /// What the next forward pass starts from.
  StepState state;

 private:
  struct Area {
    Buffer buffer;
    Index size;

    [[nodiscard]] T* data() const { return reinterpret_cast<T*>(buffer.data()); }
  };

  static std::size_t bytes(Index scalars) { return static_cast<std::size_t>(scalars) * sizeof(T); }
  Area area(Index scalars) { return {store->device->allocate(bytes(aligned(scalars))), scalars}; }

  void write(const Area& to, const Values& values, Index cols, Index stride) {
    std::vector<T> staged(static_cast<std::size_t>(to.size), NAN);
    for (Index i = 0; i < std::ssize(values); ++i)
      staged[i / cols * stride + i % cols] = static_cast<T>(values[i]);
    if (to.size > 0) store->device->copy(to.data(), staged.data(), bytes(to.size));
  }
  void spoil(const Area& to) { write(to, {}, 1, 1); }

  Values read(const Area& from, Index rows, Index cols, Index stride) {
    std::vector<T> staged(static_cast<std::size_t>(from.size));
    store->device->copy(staged.data(), from.data(), bytes(from.size));
    Values values;
    for (Index i = 0; i < from.size; ++i) {
      if (i < rows * stride && i % stride < cols) {
        values.push_back(staged[i]);
      } else if (!std::isnan(staged[i])) {
        fail(layer_.inventory.layers.back().name, " wrote outside its tensor, in row ", i / stride, " of ",
             rows, " and column ", i % stride, " of ", cols);
      }
    }
    return values;
  }

  Values run(const Values& input, const auto& pass, const Needs& needs) {
    count_ = std::ssize(input) / layer_.input_size;
    const BatchHeader header{0, count_, count_};
    store->device->copy(header_.data(), &header, sizeof header);
    store->device->copy(state_.data(), &state, sizeof state);
    for (const Area* area : {&saved_, &scratch_, &y_}) spoil(*area);
    write(x_, input, 1, 1);
    show_inputs<T>(engine_, {x_.data(), count_, layer_.input_size}, layer_.counted.vocabulary > 0);
    pass(call(needs));
    return read(y_, count_ * layer_.output.rows, layer_.output.cols, stride_);
  }

  typename BoundLayer<B>::Call call(const Needs& needs) {
    const Bindings<T> bindings{store->template data<T>(), store->inventory.weights.data(),
                               reinterpret_cast<StepState*>(state_.data()),
                               reinterpret_cast<const BatchHeader*>(header_.data())};
    // At the far end of their buffers, where a sanitizer sees any overrun.
    const auto last = [](const Area& of, Index size) {
      return Memory<T>{of.data() + aligned(of.size) - aligned(size), size};
    };
    return {engine_,
            bindings,
            {gradients_.data()},
            last(saved_, needs.saved),
            last(scratch_, needs.scratch),
            count_,
            stride_,
            x_.data(),
            y_.data(),
            dy_.data(),
            dx_.data()};
  }

  const BoundLayer<B>& layer_;
  Index stride_;
  Index count_ = 0;
  Buffer state_ = store->device->allocate(sizeof(StepState));
  Buffer header_ = store->device->allocate(sizeof(BatchHeader));
  Buffer workspace_ = store->device->allocate(store->device->workspace_bytes());
  typename B::Engine engine_{device_of<B>(*store), workspace_.data()};
  Area x_ = area(layer_.capacity * layer_.input_size);
  Area dx_ = area(x_.size);
  Area y_ = area(layer_.capacity * layer_.output.rows * stride_);
  Area dy_ = area(y_.size);
  Area gradients_ = area(layer_.counted.trainable);
  Area saved_ = area(std::max(layer_.training.saved, layer_.predicting.saved));
  Area scratch_ = area(std::max(layer_.training.scratch, layer_.predicting.scratch));
};

}  // namespace tenon::detail
