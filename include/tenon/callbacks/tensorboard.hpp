#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/store/summaries.hpp"

namespace tenon {

/// Writes event files under `folder/train` and `folder/validation`, for `tensorboard --logdir folder`.
struct TensorBoard {
  std::filesystem::path folder;
  /// The epochs from one set of weight histograms to the next; 0 is never.
  int histogram_freq = 0;
  /// Adds pictures of the kernels to the histograms.
  bool write_images = false;
  bool write_graph = true;

  class Hooks;
};

class TensorBoard::Hooks final : public detail::Hooks {
  using File = detail::EventFile;

 public:
  TENON_COLD Hooks(const TensorBoard& given, TrainingRun& run)
      : detail::Hooks{"tensorboard"}, options_{given} {
    detail::check_not_negative("TensorBoard", "histogram_freq", given.histogram_freq);
    if (given.folder.empty()) detail::fail("TensorBoard needs a folder");
    if (given.write_images && given.histogram_freq == 0)
      detail::fail("TensorBoard: write_images needs a histogram_freq");
    detail::prepare_folder(given.folder / "train");
    if (run.logs_value("val_loss")) detail::prepare_folder(given.folder / "validation");
  }

  TENON_COLD void on_train_begin(TrainingRun& run) override {
    const auto next_epoch = std::ssize(run.history().epochs) + 1;
    training_.emplace(options_.folder / "train", next_epoch);
    if (run.logs_value("val_loss")) validation_.emplace(options_.folder / "validation", next_epoch);
    if (!options_.write_graph) return;
    training_->write(0, File::graph_def, detail::summaries::graph(run.core.layout.inventory.outline));
  }

  TENON_COLD void on_epoch_end(TrainingRun& run) override {
    for (const auto& [key, value] : run.logs().values) {
      const bool held_out = validation_ && key.starts_with("val_");
      const std::string summary = detail::summaries::scalar("epoch_" + key.substr(held_out ? 4 : 0), value);
      (held_out ? validation_ : training_)->write(run.epoch(), File::summary, summary);
    }
    if (options_.histogram_freq == 0 || run.epoch() % options_.histogram_freq != 0) return;
    for (const auto& [key, array] : detail::TrainerState{run.core}.weights().arrays) {
      training_->write(run.epoch(), File::summary, detail::summaries::histogram(key, array));
      if (!options_.write_images || array.shape.size() < 2) continue;
      training_->write(run.epoch(), File::summary, detail::summaries::image(key + "/image", array));
    }
  }

 private:
  const TensorBoard& options_;
  std::optional<File> training_;
  std::optional<File> validation_;
};

}  // namespace tenon
