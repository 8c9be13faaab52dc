#pragma once

#if !defined(OMPI_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "tenon/callbacks/signals.hpp"
#include "tenon/core/error.hpp"
#include "tenon/mpi/ballot.hpp"
#include "tenon/mpi/queued_sums.hpp"
#include "tenon/mpi/watchdog.hpp"

// MPI's own failures end the job, which is its default, so no call's status is checked here.

namespace tenon {

/// Another rank has thrown, or is at another place in the program.
struct RankFailure : Error {
  RankFailure(const std::string& message, int culprit) : Error{message}, rank{culprit} {}

  int rank;
};

namespace detail {

/// The job's processes. Every exchange starts with a vote, and all votes are the same MPI call. So a rank
/// that has failed, left or gone astray still meets the others. One that hangs is left to the watchdog.
class World {
  /// First, so that it outlives the watchdog's thread.
  mutable Waits waits_;

 public:
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  static World& get() {
    static World world;
    return world;
  }

  int rank = 0;
  int ranks = 1;
  int local_rank = 0;
  /// For what follows a vote.
  MPI_Comm payloads = MPI_COMM_NULL;
  QueuedSums queued_sums;
  Watchdog watchdog;

  /// Keep the result during any call that may wait for other ranks.
  Waits::Scope waiting(const char* activity = "is exchanging data") const { return {waits_, activity}; }

  /// Every rank's ballot, until the next vote.
  std::span<const Ballot> vote(Ballot own) {
    own.signal = rank > 0 ? SignalWatch::take() : 0;
    cast_and_wait(own);
    if (other_than(ballots_[0].occasion) < ranks) [[unlikely]] {
      throw_disagreement();
    }
    // Rank 0 answers signals, since it writes the checkpoints.
    for (const Ballot& ballot : ballots_) {
      if (rank == 0 && ballot.signal != 0 && !SignalWatch::pending()) ::raise(ballot.signal);
    }
    return ballots_;
  }

  /// Runs `work`. If it throws on any rank, it throws on all.
  decltype(auto) together(const auto& work) {
    if (guarded_) return work();
    const Guard guard{*this};
    try {
      return work();
    } catch (const Interrupted& interruption) {
      confess(interruption.what(), interruption.signal);
      throw;
    } catch (const std::exception& error) {
      confess(error.what());
      throw;
    } catch (...) {
      confess("an exception of an unknown type");
      throw;
    }
  }

  void broadcast(void* data, std::size_t bytes, int from = 0) const {
    constexpr std::size_t most = std::size_t{1} << 30;
    for (std::size_t done = 0; done < bytes; done += most) {
      const auto wait = waiting();
      MPI_Bcast(static_cast<char*>(data) + done, static_cast<int>(std::min(most, bytes - done)), MPI_BYTE,
                from, payloads);
    }
  }

  /// A string or a vector of numbers.
  template <class Values>
  [[nodiscard]] Values copy_of(Values values, int from = 0) const {
    std::size_t size = values.size();
    broadcast(&size, sizeof size, from);
    values.resize(size);
    broadcast(values.data(), size * sizeof(typename Values::value_type), from);
    return values;
  }

  /// All the ranks' numbers, end to end.
  [[nodiscard]] std::vector<std::uint64_t> concatenate(const std::vector<std::uint64_t>& own) const {
    const auto wait = waiting();
    const int size = static_cast<int>(own.size());
    std::vector<int> sizes(ballots_.size());
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, payloads);
    std::vector<int> starts{0};
    for (const int each : sizes) starts.push_back(starts.back() + each);
    std::vector<std::uint64_t> all(static_cast<std::size_t>(starts.back()));
    MPI_Allgatherv(own.data(), size, MPI_UINT64_T, all.data(), sizes.data(), starts.data(), MPI_UINT64_T,
                   payloads);
    return all;
  }

 private:
  struct Guard {
    explicit Guard(World& guarded) : world{guarded} { world.guarded_ = true, world.all_know_ = false; }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() { world.guarded_ = false; }

    World& world;
  };

  World() {
    int started = 0;
    MPI_Initialized(&started);
    owns_mpi_ = started == 0;
    int granted = 0;
    if (owns_mpi_) {
      // Without a launcher, Open MPI would start a daemon that one rank has no use for.
      ::setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    } else {
      MPI_Query_thread(&granted);
    }
    check_thread_level(granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    watchdog.add(waits_);
    if (ranks > 1) watchdog.start(farewell());

    const auto wait = waiting("is joining the job");
    MPI_Comm_dup(MPI_COMM_WORLD, &votes_);
    MPI_Comm_set_errhandler(votes_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_dup(votes_, &payloads);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(votes_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_free(&node);
    ballots_.resize(static_cast<std::size_t>(ranks));
  }

  ~World() {
    if (!owns_mpi_) return;
    cast_and_wait({Occasion::exit});
    if (const int other = other_than(Occasion::exit); other < ranks) {
      abort(text("it has left the program, but rank ", other, ' ', occasion_text(ballots_[other].occasion)));
    }
    const auto wait = waiting(occasion_text(Occasion::exit));
    MPI_Finalize();
  }

  /// Tenon has threads of its own, though only the one that trains calls MPI.
  void check_thread_level(int granted) const {
    int on_main_thread = 0;
    MPI_Is_thread_main(&on_main_thread);
    if (granted >= (on_main_thread != 0 ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED)) return;
    fail("MPI grants ", granted == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED",
         ", but Tenon needs ",
         on_main_thread != 0 ? "MPI_THREAD_FUNNELED" : "MPI_THREAD_SERIALIZED on this thread",
         owns_mpi_ ? ". Use an MPI that was built with threads"
                   : ". Ask for it with MPI_Init_thread, or leave Tenon to start MPI");
  }

  void cast_and_wait(Ballot own) {
    const auto wait = waiting(occasion_text(own.occasion));
    MPI_Request request = cast(own);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  MPI_Request cast(Ballot& own) {
    queued_sums.declare(own);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(&own, sizeof own, MPI_BYTE, ballots_.data(), sizeof own, MPI_BYTE, votes_, &request);
    return request;
  }

  /// The first such rank, or `ranks`.
  [[nodiscard]] int first_at(Occasion occasion, bool wanted = true) const {
    int found = 0;
    while (found < ranks && (ballots_[found].occasion == occasion) != wanted) ++found;
    return found;
  }
  [[nodiscard]] int other_than(Occasion occasion) const { return first_at(occasion, false); }

  [[noreturn]] TENON_COLD void throw_disagreement() {
    all_know_ = true;
    if (const int culprit = first_at(Occasion::failure); culprit < ranks) {
      const std::string cause = copy_of(std::string{}, culprit);
      const std::string message = text("rank ", culprit, " of ", ranks, " failed: ", cause);
      queued_sums.settle(ballots_, message);
      if (ballots_[culprit].signal == 0) throw RankFailure{message, culprit};
      SignalWatch::take();
      throw Interrupted{cause, ballots_[culprit].signal};
    }
    const int other = other_than(ballots_[0].occasion);
    throw RankFailure{
        text("the ranks are out of step: rank 0 ", occasion_text(ballots_[0].occasion), ", but rank ", other,
             ' ', occasion_text(ballots_[other].occasion), ". All must make the same calls of the Trainer"),
        other};
  }

  /// The others may be in the middle of a step that this rank will never finish. Then the job is ended.
  TENON_COLD void confess(const std::string& cause, int signal = 0) {
    if (all_know_) return;
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::seconds{10};
    Ballot own{.occasion = Occasion::failure, .signal = signal};
    MPI_Request request = cast(own);
    for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE), met == 0;) {
      if (Clock::now() > deadline) abort(cause);
      std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
    if (first_at(Occasion::exit) < ranks) abort(cause);
    static_cast<void>(copy_of(cause, first_at(Occasion::failure)));
    queued_sums.settle(ballots_, cause);
  }

  [[nodiscard]] std::string farewell() const { return text("rank ", rank, " of ", ranks, " ends the job: "); }

  [[noreturn]] TENON_COLD void abort(const std::string& cause) const {
    std::cerr << farewell() + cause + '\n' << std::flush;
    MPI_Abort(MPI_COMM_WORLD, 1);
    std::abort();
  }

  MPI_Comm votes_ = MPI_COMM_NULL;
  std::vector<Ballot> ballots_;
  bool owns_mpi_ = false;
  bool guarded_ = false;
  /// The exception in flight came from a vote.
  bool all_know_ = false;
};

}  // namespace detail
}  // namespace tenon
