#define TENON_INSTANCE template
#include "tenon/precompiled/kernels.hpp"
