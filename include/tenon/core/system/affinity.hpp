#pragma once

#include <algorithm>
#include <cstddef>
#include <thread>
#include <vector>

#include "tenon/core/system/machine.hpp"

#if defined(__linux__)
#include <sched.h>
#endif

namespace tenon::detail {

#if defined(__linux__)

// OpenMP's functions under names of our own, which are null in a program that does not link it.
namespace openmp {
[[gnu::weak]] int binding() __asm__("omp_get_proc_bind");
[[gnu::weak]] int places() __asm__("omp_get_num_places");
[[gnu::weak]] int place_size(int place) __asm__("omp_get_place_num_procs");
[[gnu::weak]] void place_members(int place, int* members) __asm__("omp_get_place_proc_ids");
}  // namespace openmp

/// The processors for background threads. OMP_PROC_BIND and OMP_PLACES pin the main thread to one core, and
/// new threads inherit that, so OpenMP is asked what the process had before.
class Processors {
 public:
  TENON_LAZY TENON_COLD Processors() {
    if (::sched_getaffinity(0, sizeof set_, &set_) != 0) return;
    known_ = true;
    if (openmp::binding == nullptr || openmp::places == nullptr || openmp::binding() == 0) return;
    for (int place = 0; place < openmp::places(); ++place) {
      std::vector<int> members(static_cast<std::size_t>(openmp::place_size(place)));
      openmp::place_members(place, members.data());
      for (const int member : members) CPU_SET(member, &set_);
    }
  }

  /// 0 if it is not known.
  [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(CPU_COUNT(&set_)); }

  /// Lets the calling thread run on any of them.
  void adopt() const {
    if (known_) ::sched_setaffinity(0, sizeof set_, &set_);
  }

 private:
  cpu_set_t set_{};
  bool known_ = false;
};

#else

struct Processors {
  [[nodiscard]] static std::size_t count() { return std::thread::hardware_concurrency(); }
  static void adopt() {}
};

#endif

/// How many threads the process can keep busy, or 0 if that is not known.
TENON_LAZY std::size_t usable_cpus() { return std::min(Processors{}.count(), cpu_quota()); }

}  // namespace tenon::detail
