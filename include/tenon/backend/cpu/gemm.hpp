#pragma once

#include "tenon/backend/cpu/product.hpp"
#include "tenon/backend/cpu/team.hpp"

namespace tenon::detail::cpu::inline HWY_NAMESPACE {

void multiply(const Team& team, const Product& product);

/// Lays b out as PreparedPanels.
void prepare_panels(Factor<float> b, float* to);

}  // namespace tenon::detail::cpu::inline HWY_NAMESPACE

#if !defined(TENON_PRECOMPILED)
#include "tenon/backend/cpu/gemm.ipp"
#endif
