#pragma once

// Keras's files, both ways. Link `tenon::keras`.

#include <filesystem>

#include "tenon/interop/keras/describe.hpp"
#include "tenon/interop/keras/describe_training.hpp"
#include "tenon/interop/keras/load.hpp"
#include "tenon/interop/keras/save.hpp"

namespace tenon {

/// Loads a `.keras`, `.weights.h5` or legacy `.h5` file. A missing, extra or misshapen tensor throws, as does
/// a stored configuration that would predict differently from the network. The model is then unchanged.
template <class M>
void load_keras(M& model, const std::filesystem::path& path, const KerasOptions& options = {}) {
  detail::keras::load(path, detail::keras::walk_of(model), model.store()->arrays(), options,
                      [&](const SavedArrays& weights) { model.store()->replace(weights); });
}

/// Writes a whole `.keras` model, of standard layers only, for Keras 3's `load_model`. If this fails, the old
/// file is still whole.
template <class M>
void save_keras(const M& model, const std::filesystem::path& path) {
  detail::keras::save(path, detail::keras::walk_of(model), model.store()->arrays());
}

/// The same, already compiled, so that `fit` can follow at once. The optimizer's state starts afresh.
template <class M, Optimizer Rule, Loss LossFunction>
void save_keras(const M& model, const std::filesystem::path& path, const Rule& optimizer,
                const LossFunction& loss) {
  const detail::keras::Compilation compilation{detail::keras::compiled(optimizer),
                                               detail::keras::compiled(loss)};
  detail::keras::save(path, detail::keras::walk_of(model), model.store()->arrays(), &compilation);
}

}  // namespace tenon
