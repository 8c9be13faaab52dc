#pragma once

#include "tenon/callbacks/csv_logger.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tenon/data/arrays/convert.hpp"
#include "tenon/data/io/atomic_file.hpp"
#include "tenon/data/table/table_writer.hpp"
#include "tenon/store/log_file.hpp"
#include "tenon/train/run_state.hpp"
#include "tenon/train/training_run.hpp"

namespace tenon {
namespace detail {

TENON_LAZY class CSVLoggerHooks final : public Hooks {
 public:
  TENON_COLD CSVLoggerHooks(const CSVLogger& given, TrainingRun& /*run*/)
      : Hooks{"csv_logger"}, options_{given} {
    if (given.path.has_parent_path()) prepare_folder(given.path.parent_path());
    if (given.append && exists(given.path)) earlier_bytes_ = InputFile{given.path}.size();
  }

  TENON_COLD void state(const Keeper& keep) override { keep("earlier_bytes", earlier_bytes_); }

  /// Rows that were written after the checkpoint will be written again, so the file starts from the history.
  TENON_COLD void on_train_begin(TrainingRun& run) override {
    std::string header = "epoch";
    for (const std::string& column : run.names()) header += ',' + heading_cell(column);
    std::string content = earlier_bytes_ > 0 ? InputFile{options_.path}.start(earlier_bytes_) : header;
    const std::size_t start = content.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    if (const std::string found = content.substr(start, content.find_first_of("\r\n") - start);
        found != header) {
      fail(options_.path.string(), ": cannot append: expected the columns ", header, ", found ",
           found.substr(0, 200));
    }
    if (!content.ends_with('\n')) content += '\n';
    for (std::size_t epoch = 1; epoch <= run.history().epochs.size(); ++epoch) content += row(run, epoch);
    write_atomically(options_.path, content);
    file_.emplace(options_.path);
  }

  TENON_COLD void on_epoch_end(TrainingRun& run) override {
    file_->append(row(run, run.history().epochs.size()));
  }

 private:
  TENON_COLD static std::string row(const TrainingRun& run, std::size_t epoch) {
    std::string line = std::to_string(epoch);
    for (const auto& [column, value] : run.history().epochs[epoch - 1].values)
      line += ',' + number_text(value);
    return line + '\n';
  }

  const CSVLogger& options_;
  std::uint64_t earlier_bytes_ = 0;
  std::optional<LogFile> file_;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::unique_ptr<detail::Hooks> CSVLogger::hooks(TrainingRun& run) const {
  return std::unique_ptr<detail::Hooks>{new detail::CSVLoggerHooks<>{*this, run}};
}

}  // namespace tenon
