#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iomanip>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "tenon/core/system/machine.hpp"
#include "tenon/core/system/platform.hpp"
#include "tenon/store/checkpoint_file.hpp"
#include "tenon/store/log_file.hpp"

namespace tenon::detail {

/// One run's checkpoints. The folder is locked while this lives, and no longer than the process does.
TENON_LAZY class CheckpointFolder {
 public:
  TENON_COLD explicit CheckpointFolder(std::filesystem::path path) : path_{std::move(path)} {
    prepare_folder(path_);
    const bool locked = lock_.emplace(path_.c_str()).held();
    if (!locked && errno == EWOULDBLOCK) {
      fail(path_.string(), ": another run, or another ModelCheckpoint, is writing its checkpoints there");
    }
    if (!locked) fail(path_.string(), ": cannot open: ", system_message());
    for (const auto& entry : std::filesystem::directory_iterator{path_}) {
      const std::string name = entry.path().filename().string();
      Moment moment;
      // NOLINTNEXTLINE(cert-err34-c): only a name that the numbers give back is accepted.
      if (std::sscanf(name.c_str(), "epoch-%9d-step-%18lld", &moment.second, &moment.first) == 2 &&
          name == name_at(moment)) {
        files_[moment] = entry.path();
      }
      // What a killed run was writing.
      if (std::error_code ignored; name.starts_with(".tenon-")) std::filesystem::remove(entry, ignored);
    }
  }

  [[nodiscard]] bool empty() const { return files_.empty(); }

  TENON_COLD void check_room(std::size_t bytes) const {
    if (const auto free = std::filesystem::space(path_).available; free < bytes) {
      fail(path_.string(), ": a checkpoint takes ", bytes_text(bytes), ", but the disk has ",
           bytes_text(free), " free");
    }
  }

  /// The newest that is whole. Those after it are reported, and renamed so that they are neither kept nor
  /// lost.
  TENON_COLD Checkpoint newest(const auto& report) {
    std::string faults;
    for (auto file = files_.rbegin(); file != files_.rend(); ++file) {
      try {
        Checkpoint whole = read_checkpoint(file->second);
        for (auto later = file.base(); later != files_.end(); later = files_.erase(later)) {
          std::filesystem::rename(later->second, later->second.string() + ".damaged");
        }
        return whole;
      } catch (const Damaged& damage) {
        report(text("Warning: skipping a damaged checkpoint: ", damage.what()));
        faults += text("\n  ", damage.what());
      }
    }
    fail(path_.string(), ": no checkpoint there is whole:", faults);
  }

  /// Older ones go only once the new one is safe. A `keep` of 0 keeps all.
  TENON_COLD std::filesystem::path add(Checkpoint checkpoint, int epoch, std::int64_t steps,
                                       std::size_t keep) {
    std::filesystem::path file = path_ / name_at({steps, epoch});
    write_checkpoint(file, std::move(checkpoint));
    files_[{steps, epoch}] = file;
    for (; keep > 0 && files_.size() > keep; files_.erase(files_.begin())) {
      std::filesystem::remove(files_.begin()->second);
    }
    return file;
  }

 private:
  /// The step, then the epoch.
  using Moment = std::pair<long long, int>;

  TENON_COLD static std::string name_at(Moment moment) {
    return text(std::setfill('0'), "epoch-", std::setw(4), moment.second, "-step-", std::setw(9),
                moment.first, ".npz");
  }

  std::filesystem::path path_;
  std::optional<os::FolderLock> lock_;
  std::map<Moment, std::filesystem::path> files_;
};

}  // namespace tenon::detail
