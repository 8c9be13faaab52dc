#pragma once

// Data-parallel training. Link the CMake target tenon::mpi.

#include <chrono>
#include <cstddef>
#include <string>
#include <utility>

#include "tenon/mpi/batch_source.hpp"
#include "tenon/mpi/linked_group.hpp"
#include "tenon/train/options.hpp"

#if defined(__CUDACC__)
#include "tenon/mpi/cuda_link.cuh"
#endif

namespace tenon {

/// An option of a Trainer: every process of the MPI job trains on a share of the data, and all keep the same
/// weights. The Trainer's Batch is each rank's.
struct DataParallel {
  using Setting = OneProcess::Setting;
  template <class B>
  using Group = detail::LinkedGroup<B>;

  /// How much of the gradient is summed at a time, while backward goes on.
  std::size_t bucket_bytes = std::size_t{4} << 20;
};

namespace mpi {

/// This process's number in the job, and how many there are. Without a launcher, 0 and 1.
inline int rank() { return detail::World::get().rank; }
inline int ranks() { return detail::World::get().ranks; }
/// Its number among the ranks on this machine.
inline int local_rank() { return detail::World::get().local_rank; }

/// How long this rank waits for another before it ends the job. It must exceed the longest time for which one
/// rank works alone, as when it saves a checkpoint, prepares data or predicts after the others have left.
/// The default is an hour.
inline void set_timeout(std::chrono::duration<double> limit) {
  if (!(limit.count() > 0))
    detail::fail("mpi::set_timeout: the time must be positive, not ", limit.count(), " s");
  detail::World::get().watchdog.timeout = limit;
}

/// Rank 0's text, on every rank. All must call it, and so wait for whatever rank 0 was preparing.
inline std::string broadcast(std::string text) {
  detail::World::get().vote(detail::Ballot{detail::Occasion::message});
  return detail::World::get().copy_of(std::move(text));
}

}  // namespace mpi
}  // namespace tenon
