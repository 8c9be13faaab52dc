#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"

namespace tenon::detail {

/// One of the small files in which Linux describes itself. Empty if there is none.
TENON_COLD inline std::string system_file(std::string_view folder, std::string_view name = {}) {
  std::string content;
  if (std::FILE* file = std::fopen(text(folder, name).c_str(), "r")) {
    std::array<char, 4096> chunk{};
    static_cast<void>(std::setvbuf(file, nullptr, _IONBF, 0));
    while (std::feof(file) == 0 && std::ferror(file) == 0)
      content.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    static_cast<void>(std::fclose(file));
  }
  return content;
}

/// Takes what comes before the next separator off the front of `rest`.
TENON_COLD inline std::string_view take_field(std::string_view& rest, char separator) {
  const std::string_view field = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

/// The number that follows `key` on the first line that starts so. Words such as "max" are none, nor is -1.
TENON_COLD inline std::optional<std::uint64_t> number_after(std::string_view lines, std::string_view key) {
  while (!lines.empty()) {
    const std::string line{take_field(lines, '\n')};
    if (!line.starts_with(key)) continue;
    char* end = nullptr;
    const long long number = std::strtoll(&line[key.size()], &end, 10);
    if (end != &line[key.size()] && number >= 0) return number;
  }
  return std::nullopt;
}

/// The limits that Docker, systemd and Slurm set through Linux's cgroups, of either version. A limit may
/// stand on the process's own group or on any above it. Other systems have none of these files.
class ControlGroups {
 public:
  TENON_COLD explicit ControlGroups(std::string_view process = "/proc/self") {
    const std::string groups = system_file(process, "/cgroup");
    const std::string mounts = system_file(process, "/mountinfo");
    for (std::string_view rest = mounts; !rest.empty();) {
      std::string_view line = take_field(rest, '\n');
      const std::size_t dash = line.find(" - cgroup");
      if (dash == std::string_view::npos) continue;
      std::string_view options = line.substr(dash + 3);
      for (int skipped = 0; skipped < 3; ++skipped) take_field(line, ' ');
      const Mount mount{take_field(line, ' '), take_field(line, ' '), take_field(options, ' ') == "cgroup2",
                        options.substr(options.find(' ') + 1)};
      add_folders(groups, mount, "memory", memory_);
      add_folders(groups, mount, "cpu", cpu_);
    }
  }

  TENON_COLD static const ControlGroups& own() {
    static const ControlGroups groups;
    return groups;
  }

  /// Cached files count as free, since the kernel drops them before it kills.
  [[nodiscard]] TENON_COLD std::size_t free_memory() const {
    std::uint64_t least = SIZE_MAX;
    for (const std::string& folder : memory_) {
      const auto limit = number_in(folder, "/memory.max", "/memory.limit_in_bytes");
      // Version 1 spells "no limit" as a number near 2^63.
      if (!limit || *limit >> 62 != 0) continue;
      std::uint64_t used = number_in(folder, "/memory.current", "/memory.usage_in_bytes").value_or(0);
      used -= std::min(used, cached_bytes(folder));
      least = std::min(least, *limit - std::min(*limit, used));
    }
    return static_cast<std::size_t>(least);
  }

  /// How many processors the quota of CPU time can keep busy, rounded up.
  [[nodiscard]] TENON_COLD std::size_t cpu_quota() const {
    std::uint64_t least = SIZE_MAX;
    for (const std::string& folder : cpu_) {
      const std::uint64_t quota = number_in(folder, "/cpu.max", "/cpu.cfs_quota_us").value_or(0);
      // Version 2 has the period after the quota.
      auto period = number_after(system_file(folder, "/cpu.max"), text(quota, ' '));
      if (!period) period = number_after(system_file(folder, "/cpu.cfs_period_us"), "");
      if (quota > 0 && period > 0U) least = std::min(least, (quota + *period - 1) / *period);
    }
    return static_cast<std::size_t>(least);
  }

 private:
  struct Mount {
    /// A container sees its own group at the top of the folder.
    std::string_view group, folder;
    bool unified;
    std::string_view controllers;
  };

  TENON_COLD static bool lists(std::string_view names, std::string_view name) {
    while (!names.empty()) {
      if (take_field(names, ',') == name) return true;
    }
    return false;
  }

  /// The process's group within this mount, and those above it.
  TENON_COLD static void add_folders(std::string_view groups, const Mount& mount, std::string_view controller,
                                     std::vector<std::string>& folders) {
    if (!mount.unified && !lists(mount.controllers, controller)) return;
    while (!groups.empty()) {
      std::string_view path = take_field(groups, '\n');
      take_field(path, ':');
      const std::string_view controllers = take_field(path, ':');
      if (!(mount.unified ? controllers.empty() : lists(controllers, controller))) continue;
      const std::string_view top = mount.group == "/" ? "" : mount.group;
      if (!text(path, '/').starts_with(text(top, '/'))) continue;
      for (path.remove_prefix(top.size()); path.size() > 1; path = path.substr(0, path.rfind('/')))
        folders.push_back(text(mount.folder, path));
      folders.push_back(text(mount.folder));
    }
  }

  /// From the file of version 2, or else from that of version 1.
  TENON_COLD static std::optional<std::uint64_t> number_in(std::string_view folder, std::string_view file,
                                                           std::string_view old_file) {
    const auto number = number_after(system_file(folder, file), "");
    return number ? number : number_after(system_file(folder, old_file), "");
  }

  /// Version 1 lists a group's own share, and also the total with its children's.
  TENON_COLD static std::uint64_t cached_bytes(std::string_view folder) {
    const std::string stat = system_file(folder, "/memory.stat");
    std::uint64_t bytes = 0;
    for (const char* key : {"active_file ", "inactive_file ", "slab_reclaimable "})
      bytes += number_after(stat, text("total_", key)).value_or(number_after(stat, key).value_or(0));
    return bytes;
  }

  std::vector<std::string> memory_, cpu_;
};

}  // namespace tenon::detail
