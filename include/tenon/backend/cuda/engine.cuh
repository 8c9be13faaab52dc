#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "tenon/backend/cuda/device.cuh"
#include "tenon/backend/cuda/direct_convolution.hpp"
#include "tenon/backend/cuda/kernels.cuh"
#include "tenon/backend/cuda/packed_convolution.hpp"
#include "tenon/backend/cuda/product.cuh"
#include "tenon/backend/cuda/replay_cache.hpp"
#include "tenon/backend/cuda/unfolded_convolution.hpp"

namespace tenon::detail::gpu {

/// Queues each primitive on the device's stream, and returns at once.
class Engine : public EngineBase {
 public:
  static constexpr std::size_t workspace_bytes = Overlap::capacity * Meeting::bytes;

  template <class G>
  static constexpr Index conv_scratch(Index capacity, bool training) {
    if (capacity * std::max(PackedConvolution<G>::even.in_pixels(), G::value().out_pixels()) > most_pixels) {
      detail::fail("On a GPU, a convolution takes fewer than 2^31 pixels in a batch");
    }
    if (is_small_convolution(G::value())) return DirectConvolution<G>::scratch(capacity, training);
    return std::max(UnfoldedConvolution<G>::scratch(capacity, training),
                    has_cudnn ? PackedConvolution<G>::scratch(capacity, training) : 0);
  }

  Engine(Device& device, std::byte* workspace)
      : stream{device.stream}, device_{device}, workspace_{workspace} {
    const auto lock = stream.enter();
    for (int place = 0; place < Overlap::capacity; ++place) {
      stream.check(cudaMemsetAsync(meeting(place).tickets, 0, Meeting::ticket_bytes, stream.get()),
                   "cudaMemsetAsync");
    }
  }

  /// Its owner frees the workspace next, and CUDA does not promise that freeing waits for queued work.
  ~Engine() override { stream.drain(); }

  template <class Kernel>
  void map(Extent extent, const Kernel& kernel) {
    launch(Map<Kernel>{tile_elements(extent), kernel});
  }

  template <class Kernel>
  void for_each_index(Index count, const Kernel& kernel) {
    map({1, count}, OnIndex<Kernel>{kernel});
  }

  template <class Kernel>
  void for_each_row(Extent extent, const Kernel& kernel) {
    const Tiling tiling = tile_rows(extent, mapping_blocks);
    launch(Map<OnRow<Kernel>>{tiling, {kernel, extent.cols, tiling.width}});
  }

  template <class Term, class Finish>
  void sum(Extent extent, const Term& term, const Finish& finish) {
    const Tiling tiling = tile_elements(extent, 4, reducing_blocks);
    launch(Sum<ElementTerm<Term>, FinishOne<Finish>>{tiling, {term}, {finish}, meeting()});
  }

  template <class Term, class Finish>
  void sum_rows(Extent extent, const Term& term, const Finish& finish) {
    const Tiling tiling = tile_rows(extent, reducing_blocks);
    launch(Sum<RowTerm<Term>, Finish>{tiling, {{term, extent.cols, tiling.width}}, finish, meeting()});
  }

  template <class Term, class Finish>
  void sum_columns(Extent extent, const Term& term, const Finish& finish) {
    const Tiling tiling = tile_columns(extent);
    stream.launch(grid_of(tiling), footprint_of(term, finish),
                  [&](int place) { return SumColumns<Term, Finish>{tiling, term, finish, meeting(place)}; });
  }

  template <class Bin>
  void tally(Extent extent, const Bin& bin, std::span<std::uint64_t> counts) {
    for_each_row(extent, CountRow<Bin>{bin, reinterpret_cast<unsigned long long*>(counts.data())});
  }

  template <class Epilogue>
  void gemm(Factor<float> a, Factor<float> b, const Epilogue& epilogue) {
    if (is_small_product(a.rows(), a.cols(), b.cols()) || !suits_blas(a.matrix) || !suits_blas(b.matrix)) {
      note("small gemm", a.rows() * a.cols() * b.cols());
      return small_product(a, b, epilogue);
    }
    note("cuBLAS", a.rows() * a.cols() * b.cols());
    if constexpr (std::is_same_v<Epilogue, AddTo<float>>) {
      device_.cublas.multiply(a, b, epilogue.total, 1);
    } else {
      const View<float> result = gpu::staging(epilogue, {a.rows(), b.cols()});
      device_.cublas.multiply(a, b, result, 0);
      gpu::finish(*this, result, epilogue);
    }
  }

  template <class G>
  void conv_forward(G /*geometry*/, View<const float> x, View<const float> w, std::span<float> scratch,
                    const auto& epilogue) {
    lower<G>(epilogue.out.rows, [&](auto method) { method.forward(*this, x, w, scratch, epilogue); });
  }

  template <class G>
  void conv_backward_input(G /*geometry*/, View<const float> dy, View<const float> w,
                           std::span<float> scratch, const auto& epilogue) {
    lower<G>(dy.rows, [&](auto method) { method.backward_input(*this, dy, w, scratch, epilogue); });
  }

  template <class G>
  void conv_backward_weights(G /*geometry*/, View<const float> x, View<const float> dy,
                             std::span<float> scratch, const auto& epilogue) {
    lower<G>(dy.rows, [&](auto method) { method.backward_weights(*this, x, dy, scratch, epilogue); });
  }

  void convolve(const ConvolutionCall& call) { device_.cudnn->convolve(call); }

  /// A key's first job runs without a graph, which also lets the libraries load and choose their kernels.
  void replay(Job job, const auto& calls) {
    const auto lock = stream.enter();
    const auto counted = [&] {
      calls();
      if (device_.check_layers) stream.settle("in the loss or the optimizer");
      stream.count_job();
    };
    going_backward_ = false;
    stream.submit(job.step, device_.check_layers, [&] {
      const Graph* graph =
          device_.check_layers ? nullptr : graphs_.find(job.key, [&] { return stream.record(counted); });
      if (graph == nullptr) return counted();
      stream.check(cudaGraphLaunch(graph->get(), stream.get()), "cudaGraphLaunch");
    });
  }

  void after_layer(std::string_view name, bool backward) {
    if (!device_.check_layers) return;
    const bool follows_loss = backward && !std::exchange(going_backward_, true);
    stream.settle(text(follows_loss ? "in the loss or " : "", "in the ", backward ? "backward" : "forward",
                       " pass of ", name));
  }

  Stream& stream;

 private:
  static dim3 grid_of(const Tiling& tiling) { return dim3(tiling.across, tiling.down); }
  void launch(const auto& body) { stream.launch(grid_of(body.tiling), body); }

  [[nodiscard]] Meeting meeting(int place = 0) const {
    return Meeting::in(workspace_ + place * Meeting::bytes);
  }

  template <class Epilogue>
  void small_product(Factor<float> a, Factor<float> b, const Epilogue& epilogue) {
    const auto footprint = gpu::footprint_of(a.matrix, b.matrix, epilogue);
    const Product<Epilogue> product{rows_of(a), columns_of(b), a.cols(), epilogue};
    if (suits_dot_products(a.rows(), a.cols(), b.cols())) {
      return stream.launch(dim3(a.rows(), b.cols()), footprint,
                           [&](int /*place*/) { return DotProducts<Epilogue>{product}; });
    }
    const ProductPlan plan = plan_product(a.rows(), a.cols(), b.cols());
    const dim3 grid(plan.tiles, plan.splits);
    if (plan.tile == 16) {
      stream.launch(grid, footprint,
                    [&](int place) { return TiledProduct<16, Epilogue>{product, plan, meeting(place)}; });
    } else {
      stream.launch(grid, footprint,
                    [&](int place) { return TiledProduct<32, Epilogue>{product, plan, meeting(place)}; });
    }
  }

  template <class G>
  void lower(Index output_rows, const auto& use) {
    if constexpr (is_small_convolution(G::value())) {
      note("direct", G::value().products(output_rows));
      use(DirectConvolution<G>{});
    } else {
      if constexpr (has_cudnn) {
        if (device_.cudnn) {
          note("cuDNN", G::value().products(output_rows));
          return use(PackedConvolution<G>{});
        }
      }
      note("unfolded", 0);  // Its products note themselves.
      use(UnfoldedConvolution<G>{});
    }
  }

  Device& device_;
  std::byte* workspace_;
  ReplayCache<Graph> graphs_;
  bool going_backward_ = false;
};

}  // namespace tenon::detail::gpu
