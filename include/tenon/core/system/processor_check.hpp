#pragma once

// A program that was compiled for a newer processor stops before anything else runs, with a message, where it
// would otherwise die of SIGILL. A source that is only called after a check of your own may define
// TENON_NO_PROCESSOR_CHECK.
//
// This code must itself run on any processor. So it calls no inline function, which the linker could take
// from an object with other flags, and each source has a copy of its own.

#if defined(__GNUC__) && !defined(__CUDACC__) && !defined(TENON_NO_PROCESSOR_CHECK) && \
    (defined(__x86_64__) || (defined(__aarch64__) && defined(__linux__)))

#include <cstdio>
#include <cstdlib>

#if defined(__x86_64__)
#define TENON_ANY_PROCESSOR gnu::target("no-sse3,no-popcnt,no-bmi,no-bmi2,no-lzcnt,no-movbe,no-tbm")
#else
#include <sys/auxv.h>
#define TENON_ANY_PROCESSOR gnu::noinline
#endif

// The compiler defines an extension's macro as 1 if it may use it. Any other name is spelled as it stands.
#define TENON_SPELLED(macro) #macro
#define TENON_ENABLED(macro) (TENON_SPELLED(macro)[0] == '1')

// NOLINTBEGIN(*-avoid-c-arrays, cert-err33-c, *-use-anonymous-namespace)
namespace tenon::detail::processor {

/// Those that a compiler uses of its own accord.
struct Extension {
  const char* name;
  bool compiled;
  /// Where the processor reports it.
  int word, bit;
};

#if defined(__x86_64__)

enum : unsigned char { basic, extended, seventh_b, seventh_c, seventh_d, seventh_more, words };

constexpr Extension extensions[] = {
    {"SSE3", TENON_ENABLED(__SSE3__), basic, 0},
    {"SSSE3", TENON_ENABLED(__SSSE3__), basic, 9},
    {"SSE4.1", TENON_ENABLED(__SSE4_1__), basic, 19},
    {"SSE4.2", TENON_ENABLED(__SSE4_2__), basic, 20},
    {"POPCNT", TENON_ENABLED(__POPCNT__), basic, 23},
    {"AVX", TENON_ENABLED(__AVX__), basic, 28},
    {"AVX2", TENON_ENABLED(__AVX2__), seventh_b, 5},
    {"FMA", TENON_ENABLED(__FMA__), basic, 12},
    {"F16C", TENON_ENABLED(__F16C__), basic, 29},
    {"BMI1", TENON_ENABLED(__BMI__), seventh_b, 3},
    {"BMI2", TENON_ENABLED(__BMI2__), seventh_b, 8},
    {"LZCNT", TENON_ENABLED(__LZCNT__), extended, 5},
    {"MOVBE", TENON_ENABLED(__MOVBE__), basic, 22},
    {"SSE4A", TENON_ENABLED(__SSE4A__) && TENON_ENABLED(__clang__), extended, 6},
    {"XOP", TENON_ENABLED(__XOP__), extended, 11},
    {"FMA4", TENON_ENABLED(__FMA4__), extended, 16},
    {"TBM", TENON_ENABLED(__TBM__), extended, 21},
    {"GFNI", TENON_ENABLED(__GFNI__), seventh_c, 8},
    {"AVX-VNNI", TENON_ENABLED(__AVXVNNI__), seventh_more, 4},
    {"AVX-512F", TENON_ENABLED(__AVX512F__), seventh_b, 16},
    {"AVX-512DQ", TENON_ENABLED(__AVX512DQ__), seventh_b, 17},
    {"AVX-512CD", TENON_ENABLED(__AVX512CD__), seventh_b, 28},
    {"AVX-512BW", TENON_ENABLED(__AVX512BW__), seventh_b, 30},
    {"AVX-512VL", TENON_ENABLED(__AVX512VL__), seventh_b, 31},
    {"AVX-512VBMI", TENON_ENABLED(__AVX512VBMI__), seventh_c, 1},
    {"AVX-512VBMI2", TENON_ENABLED(__AVX512VBMI2__), seventh_c, 6},
    {"AVX-512VNNI", TENON_ENABLED(__AVX512VNNI__), seventh_c, 11},
    {"AVX-512BITALG", TENON_ENABLED(__AVX512BITALG__), seventh_c, 12},
    {"AVX-512VPOPCNTDQ", TENON_ENABLED(__AVX512VPOPCNTDQ__), seventh_c, 14},
    {"AVX-512FP16", TENON_ENABLED(__AVX512FP16__), seventh_d, 23},
};
constexpr const char* older_setting = "x86-64-v3 for AVX2, or x86-64-v2";

struct Registers {
  unsigned a, b, c, d;
};

// <cpuid.h> defines macros that MinGW's <intrin.h> cannot live with.
[[TENON_ANY_PROCESSOR]] static Registers cpuid(unsigned leaf, unsigned part = 0) {
  Registers answer{};
  asm volatile("cpuid"
               : "=a"(answer.a), "=b"(answer.b), "=c"(answer.c), "=d"(answer.d)
               : "a"(leaf), "c"(part));
  return answer;
}

[[TENON_ANY_PROCESSOR]] static void read_features(unsigned* found) {
  found[basic] = cpuid(1).c;
  found[extended] = cpuid(0x80000001).c;
  if (cpuid(0).a >= 7) {
    const Registers seventh = cpuid(7);
    found[seventh_b] = seventh.b;
    found[seventh_c] = seventh.c;
    found[seventh_d] = seventh.d;
    if (seventh.a >= 1) found[seventh_more] = cpuid(7, 1).a;
  }

  // The operating system must also save the wider registers.
  unsigned saved = 0;
  if ((found[basic] >> 27 & 1) != 0) asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  if ((saved & 0x06) != 0x06) found[basic] &= ~(1U << 28);
  if ((saved & 0xe6) != 0xe6) found[seventh_b] &= ~(1U << 16);
}

#else

enum : unsigned char { first, second, words };

constexpr Extension extensions[] = {
    {"LSE", TENON_ENABLED(__ARM_FEATURE_ATOMICS), first, 8},
    {"RDM", TENON_ENABLED(__ARM_FEATURE_QRDMX), first, 12},
    {"DotProd", TENON_ENABLED(__ARM_FEATURE_DOTPROD), first, 20},
    {"SVE", TENON_ENABLED(__ARM_FEATURE_SVE), first, 22},
    {"SVE2", TENON_ENABLED(__ARM_FEATURE_SVE2), second, 1},
};
constexpr const char* older_setting = "armv8-a";

static void read_features(unsigned* found) {
  found[first] = static_cast<unsigned>(getauxval(AT_HWCAP));
  found[second] = static_cast<unsigned>(getauxval(AT_HWCAP2));
}

#endif

// 101 is the earliest priority that a program may take.
[[TENON_ANY_PROCESSOR, gnu::constructor(101)]] static void check() {
  unsigned found[words] = {};
  read_features(found);
  bool lacks = false;
  for (const Extension& extension : extensions) {
    if (!extension.compiled || (found[extension.word] >> extension.bit & 1) != 0) continue;
    std::fputs(lacks ? ", " : "This program was built for instructions that this processor lacks: ", stderr);
    std::fputs(extension.name, stderr);
    lacks = true;
  }
  if (!lacks) return;
  std::fputs(".\nBuild it on this machine, or set TENON_ARCH in CMake (the compiler's -march) to ", stderr);
  std::fputs(older_setting, stderr);
  std::fputs(".\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace tenon::detail::processor
// NOLINTEND(*-avoid-c-arrays, cert-err33-c, *-use-anonymous-namespace)

#undef TENON_ANY_PROCESSOR
#undef TENON_ENABLED
#undef TENON_SPELLED

#endif
