#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "tenon/backend/cpu/convolution.hpp"
#include "tenon/backend/cpu/reductions.hpp"
#include "tenon/backend/host.hpp"

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

class Engine : public HostEngine {
 public:
  Engine(const auto& device, std::byte* workspace) : team_{device.threads(), workspace} {}

  void replay(Job job, const auto& calls) { team_.repeat(job.key, calls); }

  void expect_inputs(View<const float> samples) {
    const auto size = static_cast<std::size_t>(samples.cols);
    team_.inputs = {{samples.data, static_cast<std::size_t>(samples.rows) * size}, size};
  }

  template <class Kernel>
  [[gnu::noinline]] void map(Extent extent, const Kernel& kernel) const {
    const int parts = parts_for(team_, extent);
    team_.run(parts, [&](int part) {
      const Kernel local = kernel;
      const auto [rows, cols] = Share{extent, part, parts};
      // A few channels leave no loop to speak of, if the compiler knows how few.
      if constexpr (requires { requires Kernel::cols < Share::fewest_columns; }) {
        sweep(rows, {0, Kernel::cols}, local);
      } else if constexpr (requires { local.first_half(Lanes<true>{}); }) {
        // A processor overlaps several short chains of dependent instructions better than one long one.
        for (Index row = rows.begin; row < rows.end; ++row) {
          sweep(row, cols, [&](auto at) TENON_INLINE { local.first_half(at); });
          sweep(row, cols, [&](auto at) TENON_INLINE { local.second_half(at); });
        }
      } else {
        sweep(rows, cols, local);
      }
    });
  }

  void share_out(Index count, FunctionRef<void(Index first, Index end)> work) const final {
    const int parts = team_.parts_for(count / 2, count);
    if (parts == 1) return work(0, count);
    team_.run(parts, [&](int part) {
      const Range share = Range{0, count}.share(part, parts, 16);
      work(share.begin, share.end);
    });
  }

  /// One job at a time, so that what it writes is still in the cache when it is read.
  static constexpr bool shares_jobs = true;
  void share_jobs(Index jobs, Index products, const auto& work) const {
    const Index cycles = products / lanes;
    const int parts = team_.parts_for(jobs * cycles, jobs);
    if (parts < team_.parts_for(cycles, cycles)) return work(*this, 0, jobs);
    note("gemm", jobs * products);
    team_.run(parts, [&](int part) {
      const Engine own{team_.member(part)};
      const Range share = Range{0, jobs}.share(part, parts);
      for (Index job = share.begin; job < share.end; ++job) work(own, job, 1);
    });
  }

  void for_each_index(Index count, const auto& kernel) const {
    const int parts = team_.parts_for(count * 8, count);
    team_.run(parts, [&](int part) {
      const Range share = Range{0, count}.share(part, parts);
      for (Index i = share.begin; i < share.end; ++i) kernel(i);
    });
  }

  void for_each_row(Extent extent, const auto& kernel) const {
    const int parts = row_parts(extent);
    team_.run(parts, [&](int part) {
      // A local copy stays in registers: no store can alias it.
      const auto local = kernel;
      rows_of(extent, part, parts, local);
    });
  }

  void sum(Extent extent, const auto& term, const auto& finish) const {
    finish(sum_elements(team_, extent, term));
  }

  void sum_rows(Extent extent, const auto& term, const auto& finish) const {
    using Total = Pack<double, decltype(term(Row{}))::size>;
    const int parts = row_parts(extent);
    finish(sum_parts<Total>(team_, parts, [&](int part) {
      Total total{};
      rows_of(extent, part, parts, [&](Row row) { total = total + term(row).template as<double>(); });
      return total;
    }));
  }

  static constexpr int widest_sum = 64;
  void sum_columns(Extent extent, const auto& term, const auto& finish) const {
    sum_each_column(team_, extent, term, finish);
  }

  void tally(Extent extent, const auto& bin, std::span<std::uint64_t> counts) const {
    // Each part but the first counts in its own workspace, if the counts fit there and are worth adding up.
    const bool apart = std::ssize(counts) <= std::min(Team::workspace_floats / 2, extent.rows * extent.cols);
    const int parts = apart ? row_parts(extent) : 1;
    const auto counts_of = [&](int part) {
      return part == 0 ? counts.data() : reinterpret_cast<std::uint64_t*>(team_.workspace(part));
    };
    team_.run(parts, [&](int part) {
      std::uint64_t* const own = counts_of(part);
      if (part > 0) std::fill_n(own, counts.size(), 0);
      rows_of(extent, part, parts, [&](Row row) {
        if (const Index chosen = bin(row); chosen >= 0) ++own[chosen];
      });
    });
    for (int part = 1; part < parts; ++part)
      std::transform(counts.begin(), counts.end(), counts_of(part), counts.begin(), Plus{});
  }

  void gemm(Factor<float> a, Factor<float> b, const auto& epilogue) const {
    note("gemm", a.rows() * a.cols() * b.cols());
    multiply(team_, {.rows = a.rows(),
                     .cols = b.cols(),
                     .depth = a.cols(),
                     .a = a,
                     .b = b,
                     .deliver = delivery_to(epilogue),
                     .direct = direct_output(epilogue)});
  }

  template <class G>
  void prepare(G /*geometry*/, Index capacity, View<const float> w, float* to) const {
    ConvolutionFor<G>::prepare(team_, capacity, w, to);
  }
  [[nodiscard]] static Factor<float> prepare(Factor<float> b, float* to) {
    prepare_panels(b, to);
    return {{to, b.rows(), b.cols()}, false, true};
  }

  template <class G>
  void conv_forward(G /*geometry*/, View<const float> x, KernelView<float> w, std::span<float> scratch,
                    const auto& epilogue) const {
    begin_convolution<G>(epilogue.out.rows, scratch, false);
    ConvolutionFor<G>::forward(team_, x, w, scratch.data(), epilogue);
  }
  template <class G>
  void conv_backward_input(G /*geometry*/, View<const float> dy, View<const float> w,
                           std::span<float> scratch, const auto& epilogue) const {
    begin_convolution<G>(dy.rows, scratch, true);
    ConvolutionFor<G>::backward_input(team_, dy, w, scratch.data(), epilogue);
  }
  template <class G>
  void conv_backward_weights(G /*geometry*/, View<const float> x, View<const float> dy,
                             std::span<float> scratch, const auto& epilogue) const {
    begin_convolution<G>(dy.rows, scratch, true);
    ConvolutionFor<G>::backward_weights(team_, x, dy, scratch.data(), epilogue);
  }

 private:
  explicit Engine(const Team& team) : team_{team} {}

  template <class G>
  void begin_convolution(Index output_rows, std::span<float> scratch, bool backward) const {
    if (const Index wanted = ConvolutionFor<G>::scratch(output_rows / G::value().out_pixels(), backward);
        wanted > 0 && wanted > std::ssize(scratch))
      fail("A convolution was given less scratch than the backend's `conv_scratch` asks for");
    note(ConvolutionFor<G>::name, G::value().products(output_rows));
  }

  [[nodiscard]] int row_parts(Extent extent) const {
    return team_.parts_for(extent.rows * (80 + 30 * extent.cols / lanes), extent.rows);
  }

  TENON_KERNEL static void rows_of(Extent extent, int part, int parts, const auto& visit) {
    const Range rows = Range{0, extent.rows}.share(part, parts);
    for (Index row = rows.begin; row < rows.end; ++row) visit(Row{row, extent.cols});
  }

  Team team_;
};

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE
