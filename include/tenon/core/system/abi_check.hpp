#pragma once

#include <cstddef>

// Some flags change how the standard containers and xtensor's arrays are laid out. Each source that uses the
// precompiled objects calls a function whose name spells out those flags, so one that differs does not link.

namespace tenon::detail::abi_check {

#if defined(_LIBCPP_VERSION)
using Strings = struct Libcxx;
#elif _GLIBCXX_USE_CXX11_ABI
using Strings = struct GlibcxxCxx11Abi;
#else
using Strings = struct GlibcxxOldAbi;
#endif

#if defined(_GLIBCXX_DEBUG)
using Containers = struct WithGlibcxxDebug;
#else
using Containers = struct WithoutGlibcxxDebug;
#endif

#if defined(XTENSOR_USE_XSIMD)
using Arrays = struct WithXsimd;
#else
using Arrays = struct WithoutXsimd;
#endif

/// Defined in tenon/precompiled/tenon/abi_check.cpp.
void precompiled_with(Strings* strings, Containers* containers, Arrays* arrays);

#if defined(TENON_PRECOMPILED) && defined(__GNUC__)
// A linker that drops unused code keeps constructors.
[[gnu::constructor]] static void check() { precompiled_with(nullptr, nullptr, nullptr); }
#endif

}  // namespace tenon::detail::abi_check
