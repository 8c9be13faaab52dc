#include <doctest/doctest.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>

#include "data/files.hpp"
#include "support/child.hpp"
#include "tenon/cpu.hpp"
#include "tenon/data.hpp"
#include "tenon/store/checkpoint_folder.hpp"
#include "tenon/tenon.hpp"

// A run within what a cluster does to a process: limits on its memory, forks, pinned threads and NFS. It is a
// program of its own because it replaces `flock`, and starts itself again.

/// As on NFS, which locks only what is open for writing.
extern "C" int flock(int file, int operation) noexcept {  // NOLINT(*-inconsistent-declaration-parameter-name)
  if ((fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) return errno = EBADF, -1;
  return static_cast<int>(syscall(SYS_flock, file, operation));
}

namespace tenon::test {
namespace {

using files_test::Folder;

// Sanitizers reserve terabytes of addresses, and an emulator passes on neither limits nor its own command.
#if defined(TENON_TEST_EMULATED) || defined(TENON_TEST_SANITIZED)
constexpr bool plain_process = false;
#else
constexpr bool plain_process = true;
#endif

/// 8 MiB of weights, nearly all in one tensor.
struct Wide {
  Model<Sequential<Input<1024>, Dense<2048>>, Cpu> model{{}, Cpu{.threads = 2}};
  Trainer<decltype(model), 2, SGD, MeanSquaredError> trainer{model, {}, {}, {}};
  std::vector<std::pair<std::vector<float>, std::vector<float>>> data{
      2, {std::vector(1024, 0.01F), std::vector(2048, 1.0F)}};

  void fit(const auto&... callbacks) { trainer.fit(data, {.epochs = 2, .log = nullptr}, callbacks...); }
};

/// As `ulimit -v` does.
void allow_only(std::size_t more_bytes) {
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  malloc_trim(0);
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages;
  const rlimit limit{pages * static_cast<std::size_t>(getpagesize()) + more_bytes, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw Error{otherwise};
}

int own_cpus() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

}  // namespace

TEST_CASE("a run that has taken its first step needs no second copy of its weights" *
          doctest::skip(!plain_process)) {
  const Folder folder;
  CHECK_EQ(0, in_child([&] {
             Wide run;
             run.fit(EarlyStopping{.monitor = "loss", .restore_best_weights = true},
                     ModelCheckpoint{folder / "run"},
                     TensorBoard{.folder = folder / "logs", .histogram_freq = 2}, [](TrainingRun& at) {
                       if (at.epoch() == 1) allow_only(3_MiB);
                     });
             save_weights(run.model, folder / "weights.npz");
             load_weights(run.model, folder / "weights.npz");
             run.trainer.restore(read_checkpoint(folder / "run/epoch-0002-step-000000002.npz"));
           }));
}

TEST_CASE("a copy that cannot fit is an OutOfMemory that explains, before any step" *
          doctest::skip(!plain_process)) {
  CHECK_EQ(0, in_child([] {
             Wide run;
             allow_only(3_MiB);
             const auto explains = [](const char* purpose, const auto& work) {
               try {
                 work();
               } catch (const OutOfMemory& error) {
                 return require(std::string{error.what()}.starts_with(purpose) && error.needed >= 8_MiB,
                                error.what());
               }
               throw Error{purpose};
             };
             explains("EarlyStopping's copy",
                      [&] { run.fit(EarlyStopping{.monitor = "loss", .restore_best_weights = true}); });
             require(run.trainer.steps() == 0, "it trained");
             explains("A copy of dense/kernel", [&] { return run.model.weights(); });
             explains("A copy of the checkpoint", [&] { return run.trainer.checkpoint().copy(); });
           }));
}

TEST_CASE("after a fork, parent and child both go on with their threads") {
  Wide run;
  run.fit();
  const Folder folder;
  CHECK_EQ(0, in_child([&] {
             run.fit();
             Wide{}.fit();
             save_weights(run.model, folder / "child.npz");
           }));
  run.fit();
  CHECK(read_weights(folder / "child.npz") == run.model.weights());
}

TEST_CASE("a child is told that a pass lost its workers in the fork, and can begin another") {
  const std::vector numbers(100'000, 1);
  const auto data = numbers | prefetch(1_KiB);
  auto pass = data.begin();
  CHECK_EQ(*pass, 1);
  CHECK_EQ(0, in_child([&] {
             const std::string refusal = files_test::refusal([&] {
               while (pass != data.end()) ++pass;
             });
             require(refusal.find("before a fork") != std::string::npos, "it went on");
             pass = data.begin();
             require(*pass == 1, "no new pass");
           }));
}

TEST_CASE("pinned: pipelines keep every processor when OpenMP pins the main thread" *
          doctest::skip(!plain_process || (own_cpus() < 2 && std::getenv("TENON_TEST_CPUS") == nullptr))) {
  if (const char* before = std::getenv("TENON_TEST_CPUS")) {
    const Wide run;
    REQUIRE_LT(own_cpus(), std::stoi(before));
    CHECK_EQ(Workers{}.count, std::min(std::stoul(before), detail::cpu_quota()));
    CHECK_EQ(*(std::vector{0} | map([](int /*element*/) { return own_cpus(); }, Workers{})).begin(),
             std::stoi(before));
    return;
  }
  for (const auto& [name, value] : {std::pair{"OMP_PROC_BIND", "true"}, {"OMP_PLACES", "threads"}}) {
    CHECK_EQ(0, in_child([name = name, value = value] {
               setenv("TENON_TEST_CPUS", std::to_string(own_cpus()).c_str(), 1);
               setenv(name, value, 1);
               execl("/proc/self/exe", "process_test", "--test-case=pinned*", "--minimal", nullptr);
               throw Error{"cannot start again"};
             }));
  }
}

TEST_CASE("a checkpoint folder is locked on NFS too, and the lock leaves no file") {
  const Folder folder;
  {
    const detail::CheckpointFolder<> held{folder.path()};
    CHECK_REFUSED("another run", detail::CheckpointFolder<>{folder.path()});
  }
  CHECK(is_empty(folder.path()));
}

}  // namespace tenon::test
