#if defined(TENON_PRECOMPILED)
#include <tenon/core/config.hpp>
#endif

int learn();

int main() { return learn(); }
