#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"

namespace tenon::detail {

/// One of the small files in which Linux describes itself. Empty if there is none.
TENON_COLD inline std::istringstream system_file(const std::string& path) {
  std::string content;
  if (std::FILE* file = std::fopen(path.c_str(), "r")) {
    std::array<char, 4096> chunk{};
    static_cast<void>(std::setvbuf(file, nullptr, _IONBF, 0));
    while (std::feof(file) == 0 && std::ferror(file) == 0)
      content.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    static_cast<void>(std::fclose(file));
  }
  return std::istringstream{std::move(content)};
}

/// The limits that Docker, systemd and Slurm set through Linux's cgroups, of either version. A limit may
/// stand on the process's own group or on any above it. Other systems have none of these files.
class ControlGroups {
 public:
  TENON_COLD explicit ControlGroups(const std::string& process = "/proc/self") {
    std::istringstream mounts = system_file(process + "/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
      const std::size_t dash = line.find(" - cgroup");
      if (dash == std::string::npos) continue;
      std::string skipped;
      Mount mount;
      std::istringstream{line} >> skipped >> skipped >> skipped >> mount.group >> mount.folder;
      std::istringstream{line.substr(dash)} >> skipped >> mount.type >> skipped >> mount.controllers;
      add_folders(process, mount, "memory", memory_);
      add_folders(process, mount, "cpu", cpu_);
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
      const auto limit = number_in(folder, {"memory.max", "memory.limit_in_bytes"});
      // Version 1 spells "no limit" as a number near 2^63.
      if (!limit || *limit >> 62 != 0) continue;
      std::uint64_t used = number_in(folder, {"memory.current", "memory.usage_in_bytes"}).value_or(0);
      used -= std::min(used, cached_bytes(folder));
      least = std::min(least, *limit - std::min(*limit, used));
    }
    return static_cast<std::size_t>(least);
  }

  /// How many processors the quota of CPU time can keep busy, rounded up.
  [[nodiscard]] TENON_COLD std::size_t cpu_quota() const {
    std::size_t least = SIZE_MAX;
    for (const std::string& folder : cpu_) {
      Index quota = 0;
      Index period = 0;
      if (!(system_file(folder + "/cpu.max") >> quota >> period)) {
        system_file(folder + "/cpu.cfs_quota_us") >> quota;
        system_file(folder + "/cpu.cfs_period_us") >> period;
      }
      if (quota > 0 && period > 0) least = std::min(least, static_cast<std::size_t>(ceil_div(quota, period)));
    }
    return least;
  }

 private:
  struct Mount {
    /// A container sees its own group at the top of the folder.
    std::string group, folder;
    std::string type, controllers;
  };

  static bool lists(std::string_view names, std::string_view name) {
    return (',' + std::string{names} + ',').find(',' + std::string{name} + ',') != std::string::npos;
  }

  /// The process's group within this mount, and those above it.
  TENON_COLD static void add_folders(const std::string& process, const Mount& mount,
                                     std::string_view controller, std::vector<std::string>& folders) {
    const bool unified = mount.type == "cgroup2";
    if (!unified && !lists(mount.controllers, controller)) return;
    std::istringstream groups = system_file(process + "/cgroup");
    for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                            std::getline(groups, controllers, ':') &&
                                            std::getline(groups, path);) {
      if (!(unified ? controllers.empty() : lists(controllers, controller))) continue;
      const std::string top = mount.group == "/" ? "" : mount.group;
      if (!(path + '/').starts_with(top + '/')) continue;
      for (path.erase(0, top.size()); path.size() > 1; path.erase(path.rfind('/')))
        folders.push_back(mount.folder + path);
      folders.push_back(mount.folder);
    }
  }

  TENON_COLD static std::optional<std::uint64_t> number_in(const std::string& folder,
                                                           std::initializer_list<const char*> files) {
    for (const char* file : files) {
      if (std::uint64_t number = 0; system_file(folder + '/' + file) >> number) return number;
    }
    return std::nullopt;
  }

  /// Version 1 lists a group's own share first, and then the total with its children's.
  TENON_COLD static std::uint64_t cached_bytes(const std::string& folder) {
    std::uint64_t active = 0;
    std::uint64_t inactive = 0;
    std::uint64_t slabs = 0;
    std::istringstream stat = system_file(folder + "/memory.stat");
    for (std::string key; stat >> key;) {
      if (key == "active_file" || key == "total_active_file") stat >> active;
      if (key == "inactive_file" || key == "total_inactive_file") stat >> inactive;
      if (key == "slab_reclaimable") stat >> slabs;
    }
    return active + inactive + slabs;
  }

  std::vector<std::string> memory_, cpu_;
};

}  // namespace tenon::detail
