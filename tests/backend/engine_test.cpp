#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>

#include "support/backend.hpp"
#include "support/tensors.hpp"
#include "tenon/backend/kernels.hpp"
#include "tenon/graph/pass.hpp"
#include "tenon/reference.hpp"

// The primitives whose sizes are run-time values, against Reference in double.

namespace tenon::test {
namespace {

/// An engine, and matrices in its memory whose rows lie `gap` apart, with NaN between them.
template <class B>
class Workbench {
 public:
  using T = typename B::Scalar;

  Workbench(const B& policy, Index gap) : device_{policy}, gap_{gap} {}

  template <class U>
  U* upload(const std::vector<U>& values) {
    buffers_.push_back(device_.allocate(values.size() * sizeof(U)));
    device_.copy(buffers_.back().data(), values.data(), values.size() * sizeof(U));
    return reinterpret_cast<U*>(buffers_.back().data());
  }
  template <class U>
  Numbers download(const U* from, Index count) {
    std::vector<U> values(static_cast<std::size_t>(count));
    device_.copy(values.data(), from, values.size() * sizeof(U));
    return {values.begin(), values.end()};
  }

  View<T> matrix(std::string_view name, Extent extent, double centre = 0) {
    const Index stride = extent.cols + gap_;
    const Numbers values = noise(name, extent.rows * extent.cols);
    std::vector<T> spread(static_cast<std::size_t>(extent.rows * stride - gap_), NAN);
    for (Index i = 0; i < std::ssize(values); ++i) {
      spread[i / extent.cols * stride + i % extent.cols] = static_cast<float>(values[i] + centre);
    }
    return {upload(spread), extent.rows, extent.cols, stride};
  }

  /// With the gaps, which read as 0 unless something was written there.
  Numbers read(View<T> matrix) {
    Numbers values = download(matrix.data, matrix.rows * matrix.stride - gap_);
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (i % matrix.stride >= matrix.cols) values[i] = std::isnan(values[i]) ? 0 : NAN;
    }
    return values;
  }

 private:
  typename B::Device device_;
  Index gap_;
  std::vector<typename B::Device::Buffer> buffers_;
  typename B::Device::Buffer workspace_ = device_.allocate(device_.workspace_bytes());

 public:
  typename B::Engine engine{device_, workspace_.data()};
};

/// `run(workbench)` must give what it gives on Reference, for each policy.
template <class Run>
void check_primitive(Index gap, const Run& run, double tolerance = 4e-6) {
  Workbench<Reference<double>> oracle{{}, gap};
  const Numbers expected = run(oracle);
  int number = 0;
  for (const Tested& policy : policies()) {
    INFO("policy ", number, ", gap ", gap);
    Workbench<Tested> tested{policy, gap};
    CHECK_LE(relative_error(run(tested), expected, 0.1), tolerance);
    ++number;
  }
}

void check_gemm(Index rows, Index cols, Index depth, int variant) {
  const bool flip_a = (variant & 1) != 0;
  const bool flip_b = (variant & 2) != 0;
  const bool adds = (variant & 4) != 0;
  INFO(rows, " x ", cols, " x ", depth, ", variant ", variant);
  check_primitive((variant & 8) != 0 ? 5 : 0, [&]<class B>(Workbench<B>& bench) {
    using T = typename B::Scalar;
    const Factor<T> a{bench.matrix("a", flip_a ? Extent{depth, rows} : Extent{rows, depth}), flip_a};
    const Factor<T> b{bench.matrix("b", flip_b ? Extent{cols, depth} : Extent{depth, cols}), flip_b};
    const View<T> c = bench.matrix("c", {rows, cols});
    if (adds) {
      bench.engine.gemm(a, b, AddTo<T>{bench.matrix("staging", {rows, cols}), c});
    } else {
      bench.engine.gemm(a, b, Store<T>{c});
    }
    return bench.read(c);
  });
}

/// A backend that does not prepare multiplies as usual.
void check_prepared_gemm(Index rows, Index cols, Index depth, bool flip) {
  INFO(rows, " x ", cols, " x ", depth, ", flipped ", flip);
  check_primitive(rows % 2 * 5, [&]<class B>(Workbench<B>& bench) {
    using T = typename B::Scalar;
    Factor<T> b{bench.matrix("b", flip ? Extent{cols, depth} : Extent{depth, cols}), flip};
    if constexpr (Preparing<B>)
      b = bench.engine.prepare(b, bench.upload(std::vector<T>(depth * padded(cols))));
    const View<T> a = bench.matrix("a", {rows, depth});
    const View<T> c = bench.matrix("c", {rows, cols});
    // Twice, since a few rows go over the weights in both directions.
    bench.engine.gemm(plain(a), b, Store<T>{c});
    bench.engine.gemm(plain(a), b, AddTo<T>{bench.matrix("staging", {rows, cols}), c});
    return bench.read(c);
  });
}

constexpr std::array awkward_extents{Extent{1, 1},    Extent{1, 70001}, Extent{70001, 1}, Extent{7, 15},
                                     Extent{3, 4099}, Extent{1031, 17}, Extent{640, 64},  Extent{2, 120011}};

template <class T>
struct Squares {
  View<const T> matrix;

  template <class At>
  TENON_KERNEL ValueOf<At> operator()(At at) const {
    // The 1 exposes any lane that is counted although it lies past the end of a row.
    return at.load(matrix) * at.load(matrix) + ValueOf<At>(1);
  }
};

template <class T>
struct RowFigures {
  View<const T> matrix;

  template <class Row>
  TENON_KERNEL Pack<T, 2> operator()(Row row) const {
    return {row.sum(Squares<T>{matrix}) / static_cast<T>(matrix.cols), row.max(Load{matrix})};
  }

  struct Load {
    View<const T> matrix;

    template <class At>
    TENON_KERNEL ValueOf<At> operator()(At at) const {
      return at.load(matrix);
    }
  };
};

struct KeepSums {
  double* out;

  TENON_KERNEL void operator()(double sum) const { *out = sum; }
  TENON_KERNEL void operator()(const Pack<double, 2>& sums) const {
    out[0] = sums[0];
    out[1] = sums[1];
  }
};

template <class T>
struct BinOfLargest {
  View<const T> matrix;

  template <class Row>
  TENON_KERNEL Index operator()(Row row) const {
    return argmax(row, matrix) % 8 - 1;
  }
};

struct CountVisit {
  int* visits;

  TENON_KERNEL void operator()(Index i) const { ++visits[i]; }
};

template <class Run>
void check_on_awkward_extents(const Run& run, double tolerance = 4e-6) {
  for (const Extent extent : awkward_extents) {
    INFO(extent.rows, " x ", extent.cols);
    for (const Index gap : {0, 3})
      check_primitive(gap, [&](auto& bench) { return run(bench, extent); }, tolerance);
  }
}

}  // namespace

BACKEND_TEST("gemm of random small sizes") {
  constexpr std::array<Index, 16> sizes{1, 2, 3, 5, 6, 7, 8, 13, 16, 17, 31, 32, 48, 64, 67, 97};
  const Random random{Seed{1}};
  for (int i = 0; i < 160; ++i) {
    const auto size = [&](int axis) { return sizes[random.fork(axis).below(i, sizes.size())]; };
    check_gemm(size(0), size(1), size(2), i % 16);
  }
}

BACKEND_TEST("gemm of random large sizes") {
  const Random random{Seed{2}};
  for (std::uint64_t draw = 0, done = 0; done < 160; ++draw) {
    // Log-uniform, and now and then whole vectors or a stride that fills few cache sets.
    const auto size = [&](int axis) {
      const auto any = static_cast<Index>(std::pow(4000, random.fork(axis).uniform(draw)));
      return detail::round_up(any, std::array{1, 1, 1, 16, 16, 256}[random.fork(3 + axis).below(draw, 6)]);
    };
    const Index work = size(0) * size(1) * size(2);
    if (work > 100'000 && work < 4'000'000)
      check_gemm(size(0), size(1), size(2), static_cast<int>(done++ % 16));
  }
}

BACKEND_TEST("gemm across cache blocks and threads") {
  constexpr std::array<std::array<Index, 3>, 9> shapes{{{1, 1040, 521},
                                                        {5, 2063, 389},
                                                        {1201, 1, 401},
                                                        {7, 10, 20011},
                                                        {37, 48, 3001},
                                                        {211, 193, 397},
                                                        {331, 160, 401},
                                                        {4099, 19, 3},
                                                        {61, 1091, 131}}};
  int variant = 0;
  for (const auto& [rows, cols, depth] : shapes) {
    for (int i = 0; i < 2; ++i) check_gemm(rows, cols, depth, (variant += 7) % 16);
  }
}

BACKEND_TEST("gemm with few columns and much depth") {
  for (const Index cols : {1, 2, 3, 4}) {
    check_gemm(131, cols, 201, 8);
    check_gemm(2, cols, 15'001, 4);
  }
}

BACKEND_TEST("gemm with a prepared right side") {
  constexpr std::array<Index, 12> rows{1, 1, 2, 3, 5, 7, 9, 13, 30, 49, 100, 211};
  constexpr std::array<Index, 10> sizes{1, 7, 16, 33, 64, 65, 100, 192, 267, 400};
  const Random random{Seed{3}};
  for (std::size_t i = 0; i < 60; ++i) {
    const auto size = [&](int axis) { return sizes[random.fork(axis).below(i, sizes.size())]; };
    check_prepared_gemm(rows[i % rows.size()], size(0), size(1), i % 5 == 0);
  }
}

BACKEND_TEST("map visits each element once") {
  check_on_awkward_extents([](auto& bench, Extent extent) {
    const auto total = bench.matrix("a", extent);
    transform(bench.engine, Plus{}, total, total, bench.matrix("b", extent));
    return bench.read(total);
  });
}

BACKEND_TEST("transform repeats a row whose stride is 0") {
  Workbench<Tested> bench{policies().back(), 0};
  const View<float> total{bench.upload<float>({1, 2, 3, 4}), 2, 2};
  transform(bench.engine, Plus{}, total, total,
            View<float>{bench.upload<float>({10, 20, NAN, NAN}), 1, 2, 0});
  CHECK(bench.read(total) == Numbers{11, 22, 13, 24});
}

BACKEND_TEST("for_each_index visits each index once") {
  for (const Index count : {1, 7, 100003}) {
    check_primitive(0, [&](auto& bench) {
      int* const visits = bench.upload(std::vector<int>(static_cast<std::size_t>(count)));
      bench.engine.for_each_index(count, CountVisit{visits});
      return bench.download(visits, count);
    });
  }
}

BACKEND_TEST("sum") {
  check_on_awkward_extents([]<class B>(Workbench<B>& bench, Extent extent) {
    double* const sum = bench.upload(Numbers(1));
    bench.engine.sum(extent, Squares<typename B::Scalar>{bench.matrix("a", extent)}, KeepSums{sum});
    return bench.download(sum, 1);
  });
}

BACKEND_TEST("sum_rows, with each row's sum and maximum") {
  check_on_awkward_extents(
      []<class B>(Workbench<B>& bench, Extent extent) {
        double* const sums = bench.upload(Numbers(2));
        bench.engine.sum_rows(extent, RowFigures<typename B::Scalar>{bench.matrix("a", extent, -2)},
                              KeepSums{sums});
        return bench.download(sums, 2);
      },
      2e-5);  // One row is summed in float, and here it has up to 120,011 terms.
}

BACKEND_TEST("sum_columns") {
  check_on_awkward_extents([]<class B>(Workbench<B>& bench, Extent extent) {
    const auto sums = bench.matrix("sums", {1, extent.cols});
    sum_columns(bench.engine, bench.matrix("a", extent, 1), Store<typename B::Scalar>{sums});
    return bench.read(sums);
  });
}

BACKEND_TEST("tally counts each row's bin, and skips negative ones") {
  check_on_awkward_extents(
      []<class B>(Workbench<B>& bench, Extent extent) {
        std::uint64_t* const counts = bench.upload(std::vector<std::uint64_t>(7, 1));
        bench.engine.tally(extent, BinOfLargest<typename B::Scalar>{bench.matrix("a", extent, -2)},
                           {counts, 7});
        return bench.download(counts, 7);
      },
      0);
}

}  // namespace tenon::test
