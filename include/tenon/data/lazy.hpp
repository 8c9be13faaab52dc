#pragma once

// An inline function instantiates every template that it names, even if nothing calls it, and a program that
// reads MNIST would pay seconds for tables and images. A template costs next to nothing until it is used.

/// Makes a function or a class a template without arguments. Such a class is then spelled `Name`.
#define TENON_LAZY template <int...>

/// Takes the place of TENON_COMPILED for an entry point that many programs never call. It stands before both
/// the declaration and the definition. TENON_COLD then goes on the declaration, where GCC heeds it.
#if defined(TENON_PRECOMPILED)
#define TENON_LAZY_ENTRY
#else
#define TENON_LAZY_ENTRY TENON_LAZY
#endif
