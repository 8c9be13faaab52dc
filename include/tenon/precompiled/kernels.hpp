#pragma once

// Kernels that many networks use, and whose code depends on no shape. With tenon::precompiled this is part of
// the precompiled header, and tells the compiler that tenon/kernels.cpp has them.

#include "tenon/cpu.hpp"
#include "tenon/layers/activation.hpp"
#include "tenon/layers/affine.hpp"
#include "tenon/layers/batch_norm.hpp"
#include "tenon/layers/dropout.hpp"
#include "tenon/train/step/objective.hpp"
#include "tenon/train/step/update.hpp"

#if !defined(TENON_INSTANCE) && defined(TENON_PRECOMPILED)
#define TENON_INSTANCE extern template
#endif

#if defined(TENON_INSTANCE)

#define TENON_MAP(...) TENON_INSTANCE void Engine::map(Extent, const __VA_ARGS__&) const
#define TENON_EPILOGUE(...) TENON_INSTANCE struct Delivery<__VA_ARGS__>
#define TENON_GRADIENT(...)                                                       \
  TENON_EPILOGUE(__VA_ARGS__);                                                    \
  TENON_MAP(DeliverZeros<__VA_ARGS__>);                                           \
  TENON_INSTANCE void sum_each_column(const Team&, Extent, const Element<float>&, \
                                      const FinishSingleSum<__VA_ARGS__>&)
#define TENON_ACTIVATION(Function)               \
  TENON_EPILOGUE(BiasEpilogue<float, Function>); \
  TENON_MAP(Transform<float, Function, 1>);      \
  TENON_MAP(Transform<float, ChainRule<Function>, 2>)
#define TENON_WINOGRAD(Down, Across)                                                                \
  TENON_INSTANCE struct WinogradPasses<winograd_tiles::Down, winograd_tiles::Across>;               \
  TENON_INSTANCE void                                                                               \
  WinogradPasses<winograd_tiles::Down::Adjoint, winograd_tiles::Across::Adjoint>::convolve(         \
      const Team&, const WinogradWork&, Tiling, View<const float>, KernelView<float>, bool, Tiling, \
      View<const float>, float*, Deliver)

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

TENON_GRADIENT(Store<float>);
TENON_GRADIENT(Update<float, SGD>);
TENON_GRADIENT(Update<float, MomentumSGD>);
TENON_GRADIENT(Update<float, Adam>);
TENON_GRADIENT(Update<float, AdamW>);
TENON_GRADIENT(Update<float, RMSprop>);
TENON_GRADIENT(Update<float, Adadelta>);

TENON_ACTIVATION(Identity);
TENON_ACTIVATION(ReLU);
TENON_ACTIVATION(Tanh);
TENON_ACTIVATION(Sigmoid);

TENON_MAP(Transform<float, Zero, 0>);
TENON_MAP(Transform<float, Plus, 2>);
TENON_MAP(DropoutKernel<float>);

TENON_MAP(BatchNormInputGradient<float, ReLU, true>);
TENON_MAP(detail::Deliver<float, StoreThrough<float, Normalize<float, ReLU>>>);
TENON_EPILOGUE(StoreThrough<float, Normalize<float, ReLU>>);

TENON_INSTANCE void sum_each_column(const Team&, Extent, const ShiftedMoments<float>&,
                                    const FinishMoments<float>&);
TENON_INSTANCE void sum_each_column(const Team&, Extent, const NormalizedSlope<float, ReLU>&,
                                    const FinishSlopes<float>&);

// The tiles of windows of 3x3, 5x5, 1x3, 1x7 and 7x1, on all but the smallest images.
namespace winograd_tiles {
using One = winograd::Plain<1, 1>;
using Three = winograd::Plain<4, 3>;
using Five = winograd::Plain<2, 5>;
using Seven = winograd::Plain<2, 7>;
}  // namespace winograd_tiles
TENON_WINOGRAD(Three, Three);
TENON_WINOGRAD(Five, Five);
TENON_WINOGRAD(One, Three);
TENON_WINOGRAD(One, Seven);
TENON_WINOGRAD(Seven, One);

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE

namespace tenon::detail {

TENON_INSTANCE void add_weight_penalties<float>(cpu::Engine&, const WeightStore&, StepState*);

TENON_INSTANCE class ReaderOf<const float*>;
TENON_INSTANCE class ReaderOf<const std::uint8_t*>;
TENON_INSTANCE class ReaderOf<const std::int32_t*>;
TENON_INSTANCE class ReaderOf<const std::int64_t*>;

}  // namespace tenon::detail

#undef TENON_MAP
#undef TENON_EPILOGUE
#undef TENON_GRADIENT
#undef TENON_ACTIVATION
#undef TENON_WINOGRAD

#endif
