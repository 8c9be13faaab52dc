#pragma once

#include <cstddef>

#include "tenon/core/system/abi_check.hpp"
#include "tenon/core/system/processor_check.hpp"

/// Marks a function that kernels call, so that one definition serves the CPU and the GPU.
#if defined(__CUDACC__)
#define TENON_KERNEL __host__ __device__ __forceinline__
#elif defined(__GNUC__) && defined(__OPTIMIZE__)
#define TENON_KERNEL [[gnu::always_inline]] inline
#else
#define TENON_KERNEL inline
#endif

/// Comes before a short loop in a kernel that is fast only if its counter becomes a constant.
#if defined(__CUDA_ARCH__)
#define TENON_UNROLL _Pragma("unroll 8")
#elif defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define TENON_UNROLL _Pragma("GCC unroll 8")
#else
#define TENON_UNROLL
#endif

/// Marks bookkeeping that is not worth the time that -O3 takes to compile. `gnu::cold` would spread to its
/// callers, and slow the code that follows a call.
#if defined(__clang__)
#define TENON_COLD __attribute__((minsize, noinline))
#elif defined(__GNUC__) && defined(__OPTIMIZE__)
#define TENON_COLD __attribute__((optimize("Os"), noinline))
#else
#define TENON_COLD
#endif

/// Code that is the same for every network is declared in NAME.hpp and defined in NAME.ipp, which that header
/// ends by including. With TENON_PRECOMPILED it does not, and the sources in tenon/precompiled do instead.
/// This marks those definitions. Whatever only they use stays plain inline code.
#if defined(TENON_PRECOMPILED)
#define TENON_COMPILED
#else
#define TENON_COMPILED inline
#endif

/// Makes a function or a class a template without arguments; such a class is spelled `Name<>`. An inline
/// function instantiates every template that it names, and a virtual one is even optimised, though nothing
/// calls it. A template costs next to nothing until it is used.
#define TENON_LAZY template <int...>

/// Takes the place of TENON_COMPILED for an entry point that many programs never call. It stands before both
/// the declaration and the definition.
#if defined(TENON_PRECOMPILED)
#define TENON_LAZY_ENTRY
#else
#define TENON_LAZY_ENTRY TENON_LAZY
#endif

namespace tenon {

/// Sizes, counts and offsets. Signed, because padding makes coordinates negative.
using Index = std::ptrdiff_t;

namespace detail {

/// Whether this source file is compiled with optimisation.
#if defined(__GNUC__) && !defined(__OPTIMIZE__)
constexpr bool optimised = false;
#else
constexpr bool optimised = true;
#endif

TENON_KERNEL constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
TENON_KERNEL constexpr Index round_up(Index value, Index unit) { return ceil_div(value, unit) * unit; }

/// Rounds a count of scalars up so that whatever follows starts on a cache line.
constexpr Index aligned(Index scalars) { return round_up(scalars, 16); }

}  // namespace detail
}  // namespace tenon
