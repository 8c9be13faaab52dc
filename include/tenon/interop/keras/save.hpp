#pragma once

#include <filesystem>

#include "tenon/core/saved_array.hpp"
#include "tenon/interop/keras/description.hpp"

namespace tenon::detail::keras {

/// The arguments of Keras's `compile`.
struct Compilation {
  Description optimizer;
  Description loss;
};

void save(const std::filesystem::path& path, NetworkWalk network, SavedArrays weights,
          const Compilation* compilation = nullptr);

}  // namespace tenon::detail::keras

#if !defined(TENON_PRECOMPILED)
#include "tenon/interop/keras/save.ipp"
#endif
