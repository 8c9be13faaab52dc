#pragma once

#include <cstdint>

#include "tenon/core/config.hpp"
#include "tenon/data/image/resize.hpp"

namespace tenon {

#if defined(TENON_PRECOMPILED)
template xt::xarray<float> resize<std::uint8_t>(const xt::xarray<std::uint8_t>&, Resolution);
template xt::xarray<float> resize<std::uint8_t>(const xt::xarray<std::uint8_t>&, Resolution, Interpolation);
template xt::xarray<float> resize<float>(const xt::xarray<float>&, Resolution);
template xt::xarray<float> resize<float>(const xt::xarray<float>&, Resolution, Interpolation);
#endif

TENON_LAZY_ENTRY Mask resize(const Mask& mask, Resolution size) {
  return Mask{detail::resize_nearest<std::uint16_t>(mask, size)};
}

}  // namespace tenon
