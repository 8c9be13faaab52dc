#include "tenon/core/system/abi_check.hpp"

void tenon::detail::abi_check::precompiled_with(Strings* /*strings*/, Containers* /*containers*/,
                                                Arrays* /*arrays*/) {}
