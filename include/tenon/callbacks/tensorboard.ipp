#pragma once

#include "tenon/callbacks/tensorboard.hpp"

#include <memory>
#include <optional>
#include <string>

#include "tenon/callbacks/monitor.hpp"
#include "tenon/store/summaries.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/trainer_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {
namespace detail {

TENON_LAZY class TensorBoardHooks final : public Hooks {
  using File = EventFile;

 public:
  TENON_COLD TensorBoardHooks(const TensorBoard& given, TrainingRun& run)
      : Hooks{"tensorboard"}, options_{given} {
    check_not_negative("TensorBoard", "histogram_freq", given.histogram_freq);
    if (given.folder.empty()) fail("TensorBoard needs a folder");
    if (given.write_images && given.histogram_freq == 0)
      fail("TensorBoard: write_images needs a histogram_freq");
    prepare_folder(given.folder / "train");
    if (run.state.logs_value("val_loss")) prepare_folder(given.folder / "validation");
  }

  TENON_COLD void on_train_begin(TrainingRun& run) override {
    const auto next_epoch = std::ssize(run.history().epochs) + 1;
    training_.emplace(options_.folder / "train", next_epoch);
    if (run.state.logs_value("val_loss")) validation_.emplace(options_.folder / "validation", next_epoch);
    if (!options_.write_graph) return;
    training_->write(0, File::graph_def, summaries::graph(run.state.step.store->inventory.outline));
  }

  TENON_COLD void on_epoch_end(TrainingRun& run) override {
    for (const auto& [key, value] : run.logs().values) {
      const bool held_out = validation_ && key.starts_with("val_");
      const std::string summary = summaries::scalar("epoch_" + key.substr(held_out ? 4 : 0), value);
      (held_out ? validation_ : training_)->write(run.epoch(), File::summary, summary);
    }
    if (options_.histogram_freq == 0 || run.epoch() % options_.histogram_freq != 0) return;
    for (const auto& [key, array] : tensors_of(run.state.step, TensorSet::weights).arrays) {
      training_->write(run.epoch(), File::summary, summaries::histogram(key, array));
      if (!options_.write_images || array.shape.size() < 2) continue;
      training_->write(run.epoch(), File::summary, summaries::image(key + "/image", array));
    }
  }

 private:
  const TensorBoard& options_;
  std::optional<File> training_;
  std::optional<File> validation_;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::unique_ptr<detail::Hooks> TensorBoard::hooks(TrainingRun& run) const {
  return std::unique_ptr<detail::Hooks>{new detail::TensorBoardHooks<>{*this, run}};
}

}  // namespace tenon
