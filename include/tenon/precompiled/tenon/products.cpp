#include "tenon/backend/cpu/direct_convolution.ipp"
#include "tenon/backend/cpu/gemm.ipp"
#include "tenon/backend/cpu/team.ipp"
#include "tenon/backend/cpu/winograd/stacks.ipp"
