#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tenon/interop/keras/part.hpp"

namespace tenon::detail::keras {

struct ImportedModel {
  Blueprint network;
  std::string version;  ///< Of Keras.
  bool has_weights;
};

/// The network that a file describes, checked against any weights that it has. `input` takes the place of the
/// model's own shape unless it is empty, and `how_to_give_input` ends the error that asks for it.
ImportedModel import_model(const std::filesystem::path& path, Sizes input, const std::string& up_to,
                           std::string_view how_to_give_input);

}  // namespace tenon::detail::keras

#if !defined(TENON_PRECOMPILED)
#include "tenon/interop/keras/import/saved_model.ipp"
#endif
